#include "runtime/graphs/recorded_calls.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "runtime/backends/backend.hpp"
#include "runtime/graphs/flat_graph.hpp"
#include "runtime/graphs/node_call.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {
namespace {

constexpr int deepest_body = 8;

const RecordedOperator* functional_of(const RecordedOperators& operators, const RecordedOperator& recorded) {
  if (recorded.schema.functional.empty()) return &recorded;
  const auto found = operators.find(recorded.schema.functional);
  return found == operators.end() ? nullptr : &found->second;
}

/// A program holds a number as its schema's type, whatever the graph had.
bool same_setting(const Arg& a, const Arg& b) {
  if (a.index() != b.index()) return false;
  if (const auto* number = std::get_if<Scalar>(&a)) return number->to<double>() == std::get<Scalar>(b).to<double>();
  if (const auto* text = std::get_if<std::string>(&a)) return *text == std::get<std::string>(b);
  if (const auto* integers = std::get_if<Dims>(&a)) return *integers == std::get<Dims>(b);
  const auto* reals = std::get_if<std::vector<double>>(&a);
  return reals == nullptr || *reals == std::get<std::vector<double>>(b);
}

/// One call, held against its operator's definitions.
class Lookup {
 public:
  Lookup(const RecordedOperators& operators, const Call& call)
      : call_(call), operator_(*functional_of(operators, *find_recorded(&operators, call.schema->name))) {
    call.for_each_tensor([&](const Tensor& tensor, std::size_t parameter, int) {
      if (!call.schema->parameters[parameter].is_out) operands_.push_back(tensor);
    });
  }

  [[nodiscard]] const Tensors& operands() const { return operands_; }

  /// Any that is for operands of these dtypes and sizes.
  [[nodiscard]] const Definition& by_shapes() const {
    const auto found = std::ranges::find_if(operator_.definitions, [&](const Definition& one) { return fits(one); });
    if (found == operator_.definitions.end()) cannot_tell("capture did not see it called with such arguments");
    return *found;
  }

  [[nodiscard]] const Definition& by_values() const {
    for (const Definition& definition : operator_.definitions) {
      if (fits(definition) && !first_stray(definition)) return definition;
    }
    const Definition& nearest = by_shapes();
    const std::size_t stray = first_stray(nearest).value();
    if (nearest.body) cannot_tell("capture traced its body for other constants");
    throw UnrecordedCall(operator_.schema.name, operands_[stray], to_tensor(*nearest.inputs[stray]));
  }

 private:
  [[nodiscard]] bool fits(const Definition& definition) const {
    const Call defined = bind_node({.args = definition.args}, operator_.schema, [](NodeId) -> Arg { return Tensor{}; });
    if (defined.args.size() > call_.args.size()) return false;
    if (!std::ranges::equal(defined.args, std::span(call_.args).first(defined.args.size()), same_setting)) return false;
    if (definition.body) return fits_body(*definition.body);
    const auto has_shape = [](const std::optional<Array>& input, const Tensor& operand) {
      return input && shape_of(operand) == Shape{input->dtype, input->sizes};
    };
    return std::ranges::equal(definition.inputs, operands_, has_shape);
  }

  /// An operand that the body does not read, such as scratch space, may be anything.
  [[nodiscard]] bool fits_body(const Graph& body) const {
    const auto users = users_in(body);
    return std::ranges::equal(inputs_of_flat_graph(body), operands_, [&](const Node* input, const Tensor& operand) {
      const TensorVal* val = input->val.tensor();
      return !users.contains(input->id) || (val != nullptr && shape_of(operand) == Shape{val->dtype, val->sizes});
    });
  }

  [[nodiscard]] std::optional<std::size_t> first_stray(const Definition& definition) const {
    for (std::size_t i = 0; i < std::min(definition.inputs.size(), operands_.size()); ++i) {
      if (!definition.inputs[i]) continue;
      const Tensor recorded = to_tensor(*definition.inputs[i]);
      const bool is_same = definition.body ? !compare_values(operands_[i], recorded)
                                           : Tolerance::of_graph(recorded.dtype).accepts(operands_[i], recorded);
      if (!is_same) return i;
    }
    return std::nullopt;
  }

  const Call& call_;
  const RecordedOperator& operator_;
  Tensors operands_;
};

Shapes result_shapes(const Definition& definition) {
  Shapes shapes;
  for (const Array& result : definition.results) shapes.push_back({result.dtype, result.sizes});
  const Node* output = definition.body ? definition.body->output() : nullptr;
  for (const NodeId id : output == nullptr ? std::vector<NodeId>() : output->inputs()) {
    const Node* node = definition.body->find(id);
    if (node == nullptr || node->val.tensor() == nullptr) cannot_tell("its body gives something else than tensors");
    shapes.push_back({node->val.tensor()->dtype, node->val.tensor()->sizes});
  }
  return shapes;
}

/// A body that disagrees with the operator's own shape function is no guide to what a device does.
Shapes shapes_as_planned(const RecordedOperators& operators, const Call& call) {
  Shapes shapes = result_shapes(Lookup(operators, call).by_shapes());
  bool fits = shapes.size() == call.out_count();
  for (std::size_t i = 0; fits && i < shapes.size(); ++i) {
    fits = call.out(i).is_resizable || call.out(i).sizes == shapes[i].sizes;
  }
  if (!fits) cannot_tell("its Python body gives other sizes than the program has room for");
  return shapes;
}

Call as_addressed(Call call) {
  call.for_each_tensor([&](Tensor& tensor, std::size_t parameter, int) {
    if (!ignores_dim_order(call.schema->name, call.schema->parameters[parameter].name)) return;
    tensor = laid_out(tensor, tensor.dim_order).strided(tensor.sizes, contiguous_strides(tensor.sizes));
  });
  return call;
}

}  // namespace

UnrecordedCall::UnrecordedCall(const std::string& name, Tensor given, Tensor recorded)
    : Refusal(Kind::unknown, ErrorCode::not_supported,
              "its body cannot be traced, and capture saw it called with other values"),
      name(name),
      given(std::move(given)),
      recorded(std::move(recorded)) {}

const RecordedOperator* find_recorded(const RecordedOperators* operators, std::string_view name) {
  if (operators == nullptr) return nullptr;
  const auto found = operators->find(name);
  const RecordedOperator* functional = found == operators->end() ? nullptr : functional_of(*operators, found->second);
  return functional == nullptr || functional->definitions.empty() ? nullptr : &found->second;
}

Tensors call_recorded(const RecordedOperators& operators, const Call& call, int depth) {
  if (depth > deepest_body) cannot_tell("its body calls itself");
  for (const Backend* backend : all_backends()) {
    if (backend->has_wrong_body != nullptr && backend->has_wrong_body(*call.schema)) {
      cannot_tell("its Python body is no guide to its kernel");
    }
  }
  const Lookup lookup(operators, call);
  const Definition& definition = lookup.by_values();
  if (!definition.body) return definition.results | std::views::transform(to_tensor) | std::ranges::to<Tensors>();
  try {
    return run_flat_graph({*definition.body, definition.constants, &operators, depth}, lookup.operands());
  } catch (const Refusal& refusal) {
    cannot_tell(fmt::format("we cannot run its Python body: {}", refusal.what()));
  }
}

Kernel recorded_kernel(const RecordedOperators& operators, const RecordedOperator& out_variant) {
  const auto run = [&operators](const Call& call) {
    const Tensors results = call_recorded(operators, as_addressed(call));
    if (results.size() != call.out_count()) cannot_tell("its Python body gives another number of results");
    for (std::size_t i = 0; i < results.size(); ++i) copy_elements(results[i], call.out(i));
  };
  return {.name = out_variant.schema.name,
          .infer = [&operators](const Call& call) { return shapes_as_planned(operators, call); },
          .run = run};
}

}  // namespace dimscope
