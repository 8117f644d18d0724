#include "passes/repair/excerpt.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "passes/repair/method_builder.hpp"

namespace dimscope {
namespace {

std::string pytree_node(std::string_view type, std::string_view context, const std::vector<std::string>& children) {
  return fmt::format(R"({{"type": {}, "context": {}, "children_spec": [{}]}})", type, context,
                     fmt::join(children, ", "));
}

std::string pytree_tuple(const std::vector<std::string>& children) {
  return pytree_node(R"("builtins.tuple")", R"("null")", children);
}

std::string pytree_leaves(std::size_t count) {
  return pytree_tuple(std::vector(count, pytree_node("null", "null", {})));
}

Value scalar_value(const Array& array) {
  if (array.dtype == DType::boolean) return array.bytes.read<std::uint8_t>(0) != 0;
  if (array.dtype == DType::float64) return array.bytes.read<double>(0);
  return array.bytes.read<std::int64_t>(0);
}

class ExcerptBuilder {
 public:
  ExcerptBuilder(const Program& program, const Method& method, const Dataflow& flow, const ExcerptOptions& options)
      : program_(program), method_(method), flow_(flow), options_(options), builder_(method) {}

  Program build(std::size_t instruction) && {
    const Access& access = flow_.access[instruction];
    for (const auto& [index, array] : options_.frozen) {
      if (method_.tensor(index) == nullptr) builder_.set_scalar(index, scalar_value(array));
    }
    for (const ValueIndex index : access.reads) {
      if (method_.tensor(index) != nullptr) add_operand(index, std::ranges::contains(access.writes, index));
    }
    const auto tensor_for = [this](ValueIndex index) {
      return tensors_.contains(index) ? tensors_[index] : add_result(index);
    };
    builder_.carry_instruction(instruction, tensor_for);

    std::vector<ValueIndex> outputs;
    for (const ValueIndex index : access.writes) outputs.push_back(builder_.carry(index, tensor_for));
    Method method = std::move(builder_).finish(inputs_, std::move(outputs));
    method.name = "forward";
    describe_flat_call(method);
    return {.methods = {std::move(method)}};
  }

 private:
  [[nodiscard]] TensorValue relabelled(ValueIndex index) const {
    TensorValue tensor = *method_.tensor(index);
    if (const auto order = options_.orders.find(index); order != options_.orders.end()) {
      tensor.dim_order = order->second;
    }
    return tensor;
  }

  ValueIndex add_result(ValueIndex index) {
    TensorValue tensor = relabelled(index);
    const std::int32_t writer = flow_.values[index].writer;
    const bool is_alias = writer != before_first_instruction && flow_.access[writer].alias.has_value();
    if (tensor.allocation || !is_alias) tensor.allocation = Allocation{.arena = 1};
    return tensors_[index] = builder_.add_tensor(std::move(tensor));
  }

  ValueIndex add_constant(TensorValue tensor, std::optional<Bytes> data) {
    tensor.contents = Contents::embedded;
    tensor.data = std::move(data);
    tensor.allocation.reset();
    tensor.dynamism = Dynamism::fixed;
    return builder_.add_tensor(std::move(tensor));
  }

  ValueIndex add_input(TensorValue tensor) {
    tensor.contents = Contents::none;
    tensor.data.reset();
    tensor.allocation = Allocation{.arena = 1};
    return inputs_.emplace_back(builder_.add_tensor(std::move(tensor)));
  }

  /// A view's base must be planned, as must an operand that is written, so neither becomes a constant.
  ValueIndex add_operand(ValueIndex index, bool needs_place) {
    if (tensors_.contains(index)) return tensors_[index];
    TensorValue tensor = relabelled(index);
    const ValueIndex base = options_.orders.contains(index) ? no_value : flow_.values[index].view_of;
    const auto frozen = options_.frozen.find(index);
    if (base != no_value) return tensors_[index] = builder_.add_view(add_operand(base, true), tensor);
    if (!needs_place && tensor.is_constant()) {
      return tensors_[index] = add_constant(tensor, program_.contents_of(tensor));
    }
    if (needs_place || frozen == options_.frozen.end()) return tensors_[index] = add_input(tensor);
    tensor.sizes = frozen->second.sizes;
    return tensors_[index] = add_constant(tensor, with_dim_order(frozen->second, tensor.dim_order).bytes);
  }

  const Program& program_;
  const Method& method_;
  const Dataflow& flow_;
  const ExcerptOptions& options_;
  MethodBuilder builder_;
  std::map<ValueIndex, ValueIndex> tensors_;
  std::vector<ValueIndex> inputs_;
};

}  // namespace

Program excerpt(const Program& program, const Method& method, const Dataflow& flow, std::size_t instruction,
                const ExcerptOptions& options) {
  return ExcerptBuilder(program, method, flow, options).build(instruction);
}

void describe_flat_call(Method& method) {
  const std::string no_keywords = pytree_node(R"("builtins.dict")", R"("[]")", {});
  method.input_structure = fmt::format("[1, {}]", pytree_tuple({pytree_leaves(method.inputs.size()), no_keywords}));
  method.output_structure = fmt::format("[1, {}]", pytree_leaves(method.outputs.size()));
}

}  // namespace dimscope
