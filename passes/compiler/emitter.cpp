#include "passes/compiler/emitter.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "model/base/since.hpp"
#include "model/graph/schema.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/memory_plan.hpp"
#include "runtime/backends/backend.hpp"

namespace dimscope {
namespace {

/// An input that is no tensor, from the text of its val.
Value traced_value(const std::string& text) {
  if (text == "None") return {};
  if (const std::optional<Scalar> number = parse_number(text)) {
    if (number->is_bool()) return number->to<bool>();
    return number->is_int() ? Value(number->to<std::int64_t>()) : Value(number->to<double>());
  }
  if (text.size() < 2 || (text[0] != '\'' && text[0] != '"')) fail("we cannot emit an input that is {}", text);
  return text.substr(1, text.size() - 2);
}

Value scalar_value(const Argument& argument, std::string_view type) {
  if (argument.is_none()) return type == "Tensor" ? Value(TensorValue{DType::uint8, {0}, {0}}) : Value();
  if (const auto* integer = argument.get<std::int64_t>()) {
    return type.starts_with("float") ? Value(static_cast<double>(*integer)) : Value(*integer);
  }
  if (const auto* real = argument.get<double>()) return *real;
  if (const auto* flag = argument.get<bool>()) return *flag;
  if (const auto* text = argument.get<std::string>()) return *text;
  if (const auto* dtype = argument.get<DType>()) return std::int64_t{std::to_underlying(*dtype)};
  const auto* format = argument.get<MemoryFormat>();
  if (format == nullptr) fail("we cannot emit an argument of type {}", type);
  if (*format > MemoryFormat::preserve) {
    throw CompileFailure(fmt::format("InternalError: a program cannot hold memory format {}", name_of(*format)));
  }
  return std::int64_t{std::to_underlying(*format)};
}

class Emitter {
 public:
  Emitter(const Graph& graph, const Compile& compile, const Trace& source)
      : graph_(graph), compile_(compile), source_(source), mutated_(mutated_placeholders(graph)) {}

  Emission emit(const std::string& name) && {
    method_.name = name;
    for (const NodePtr& node : graph_.nodes()) {
      try {
        emit_node(*node);
      } catch (...) {
        rethrow_at(*node);
      }
      emitted_.node_of_value.resize(method_.values.size(), node->id);
      emitted_.node_of_instruction.resize(method_.instructions.size(), node->id);
    }
    method_.arena_sizes = {0, arena_size_ + arena_padding(method_)};
    emitted_.name = name;
    program_.methods.push_back(std::move(method_));
    return {std::make_shared<const Program>(std::move(program_)), {std::move(emitted_)}};
  }

 private:
  /// The value of a node, or one for each item of its tuple.
  using Results = std::vector<ValueIndex>;

  ValueIndex add(Value value) {
    method_.values.push_back(std::move(value));
    return static_cast<ValueIndex>(method_.values.size() - 1);
  }

  TensorValue tensor_from(const TensorSpec& spec) {
    if (spec.dynamism != Dynamism::fixed) fail("it has dynamic sizes, and we replay only static ones");
    TensorValue tensor{
        .dtype = spec.dtype, .sizes = spec.sizes, .dim_order = spec.dim_order, .allocation = spec.allocation};
    if (spec.allocation) {
      const std::uint64_t end = spec.allocation->offset + tensor.bytes();
      arena_size_ = std::max(arena_size_, arena_aligned(end));
    }
    return tensor;
  }

  Results add_specs(const Node& node) {
    if (!node.spec.present) throw CompileFailure("KeyError: 'spec'");
    Results results;
    for (const auto& spec : node.spec.items) results.push_back(add(spec ? Value(tensor_from(*spec)) : Value()));
    return results;
  }

  const Results& results_of(NodeId id) const {
    const auto found = results_.find(id);
    if (found == results_.end() || found->second.empty()) fail("it uses a node that has no value");
    return found->second;
  }

  void attach_weight(const Node& node, TensorValue& tensor) {
    const TensorVal* val = node.val.tensor();
    const std::size_t rank = tensor.sizes.size();
    DimOrder stored = contiguous_order(rank);
    // Before, the bytes are made contiguous while the label stays, so a channels-last weight is stored wrongly.
    if (compile_.release >= since::weights_are_stored_in_their_dim_order) {
      const auto is_in = [&](const DimOrder& order) {
        return val != nullptr && is_dense_in(val->sizes, val->strides, order);
      };
      if (is_in(stored) || (rank == 4 && is_in(channels_last_order(rank)))) stored = val->dim_order;
      tensor.dim_order = stored;
    }
    tensor.contents = Contents::embedded;
    tensor.data_index =
        weight_indices_
            .emplace(std::pair(node.constant.empty() ? node.name : node.constant, stored), weight_indices_.size() + 1)
            .first->second;
    const auto weight = compile_.constants.find(node.constant);
    if (weight == compile_.constants.end()) return;
    if (weight->second.dtype != tensor.dtype || weight->second.sizes != tensor.sizes) {
      fail("its data does not fit its spec");
    }
    tensor.data = with_dim_order(weight->second, stored).bytes;
  }

  Results emit_placeholder(const Node& node) {
    const TensorSpec* spec = node.spec.tensor();
    Value value = spec != nullptr ? Value(tensor_from(*spec)) : traced_value(node.val.scalar);
    if (spec != nullptr && spec->is_const) attach_weight(node, std::get<TensorValue>(value));
    const ValueIndex index = add(std::move(value));
    if (node.role == InputRole::user_input) method_.inputs.push_back(index);
    return {index};
  }

  /// A static view needs no instruction: it is a second value on its base's bytes.
  Results emit_view(const Node& node) {
    const TensorValue* base = method_.tensor(results_of(first_input(node))[0]);
    if (base == nullptr || node.spec.tensor() == nullptr) fail("it is no view of a tensor");
    TensorValue view = *base;
    view.sizes = node.spec.tensor()->sizes;
    view.dim_order = node.spec.tensor()->dim_order;
    return {add(std::move(view))};
  }

  Value list_value(const Argument::List& list, std::string_view type) {
    if (type.starts_with("float")) {
      DoubleList reals;
      for (const Argument& item : list) reals.items.push_back(std::get<double>(scalar_value(item, type)));
      return reals;
    }
    if (type.starts_with("bool")) {
      BoolList flags;
      for (const Argument& item : list) flags.items.push_back(std::get<bool>(item.value));
      return flags;
    }
    std::vector<ValueIndex> items;
    for (const Argument& item : list) items.push_back(item.is_none() ? no_value : emit_argument(item, {}));
    if (type.starts_with("Tensor")) return TensorList{std::move(items), type.starts_with("Tensor?")};
    return IntList{std::move(items)};
  }

  ValueIndex emit_argument(const Argument& argument, std::string_view type) {
    if (const auto* id = argument.get<NodeId>()) {
      return type.starts_with("Tensor[]") ? add(TensorList{results_of(*id)}) : results_of(*id)[0];
    }
    if (const auto* list = argument.get<Argument::List>()) return add(list_value(*list, type));
    const bool is_list_of_one = type.contains("[]") && !argument.is_none();
    return add(is_list_of_one ? list_value({argument}, type) : scalar_value(argument, type));
  }

  std::int32_t operator_index(const std::string& name) {
    const auto known = std::ranges::find(method_.operators, name);
    const auto index = static_cast<std::int32_t>(known - method_.operators.begin());
    if (known == method_.operators.end()) method_.operators.push_back(name);
    return index;
  }

  Results emit_kernel_call(const Node& node) {
    const Schema* schema = find_schema(node.target);
    if (schema == nullptr) fail("we cannot emit {}", node.target);
    KernelCall call{.op = operator_index(node.target)};
    const std::vector<Argument> arguments = bind_arguments(node, *schema);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      call.args.push_back(emit_argument(arguments[i], schema->parameters[i].type));
    }

    Results results;
    for (const NodeId out : out_arguments(node)) {
      results.insert(results.end(), results_of(out).begin(), results_of(out).end());
    }
    // That holds even where bytes were still planned for its result.
    const bool returns_self = results.empty() && compile_.release >= since::write_back_returns_its_destination;
    if (results.empty()) results = returns_self ? results_of(first_input(node)) : add_specs(node);
    call.args.push_back(node.val.is_tuple ? add(TensorList{results}) : results.at(0));
    method_.instructions.emplace_back(std::move(call));
    return results;
  }

  /// What the real compile made of this call.
  const Delegate& compiled_delegate(const Node& node) {
    for (const auto& [program, methods] : source_.emissions) {
      for (const EmittedMethod& emitted : methods) {
        const Method& method = program->method(emitted.name);
        const auto index = static_cast<std::size_t>(std::ranges::find(emitted.node_of_instruction, node.id) -
                                                    emitted.node_of_instruction.begin());
        const auto* call =
            index < method.instructions.size() ? std::get_if<DelegateCall>(&method.instructions[index]) : nullptr;
        if (call == nullptr) continue;
        if (!call->scratch.empty()) fail("we cannot plan a delegate's scratch memory");
        program_.named_data = program->named_data;
        program_.external = program->external;
        return method.delegates.at(static_cast<std::size_t>(call->delegate));
      }
    }
    fail("we cannot compile a delegate, and this file does not hold its compiled form");
  }

  Results emit_delegate_call(const Node& node) {
    DelegateCall call{.delegate = static_cast<std::int32_t>(method_.delegates.size())};
    method_.delegates.push_back(compiled_delegate(node));
    for (std::size_t i = 1; i < node.args.size(); ++i) call.args.push_back(emit_argument(node.args[i].value, {}));
    Results results = add_specs(node);
    call.args.insert(call.args.end(), results.begin(), results.end());
    method_.instructions.emplace_back(std::move(call));
    return results;
  }

  /// A buffer's new value is no output, though a mutated input's is.
  void emit_outputs(const Node& node) {
    const std::vector<Argument> results = graph_results(node);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (i < mutated_.size() && mutated_[i]->role != InputRole::user_input) continue;
      method_.outputs.push_back(emit_argument(results[i], {}));
    }
  }

  Results emit_call(const Node& node) {
    if (node.target == targets::alloc) return add_specs(node);
    if (node.target == targets::view) return emit_view(node);
    if (node.target == targets::getitem) return {results_of(first_input(node)).at(item_index(node))};
    return node.target == targets::delegate ? emit_delegate_call(node) : emit_kernel_call(node);
  }

  void emit_node(const Node& node) {
    if (node.kind == NodeKind::placeholder) results_[node.id] = emit_placeholder(node);
    if (node.kind == NodeKind::call) results_[node.id] = emit_call(node);
    if (node.kind == NodeKind::output) emit_outputs(node);
  }

  const Graph& graph_;
  const Compile& compile_;
  const Trace& source_;
  std::vector<const Node*> mutated_;
  Program program_;
  Method method_;
  EmittedMethod emitted_;
  std::unordered_map<NodeId, Results> results_;
  std::map<std::pair<std::string, DimOrder>, std::uint32_t> weight_indices_;
  std::uint64_t arena_size_ = 0;
};

}  // namespace

Emission emit_program(const Graph& graph, const std::string& method, const Compile& compile, const Trace& source) {
  return Emitter(graph, compile, source).emit(method);
}

}  // namespace dimscope
