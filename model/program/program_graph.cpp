#include "model/program/program_graph.hpp"

#include <algorithm>
#include <utility>

#include "model/base/text.hpp"
#include "model/graph/schema.hpp"

namespace dimscope {
namespace {

std::optional<TensorSpec> spec_of(const Method& method, const Dataflow& flow, ValueIndex index) {
  const TensorValue* tensor = method.tensor(index);
  if (tensor == nullptr) return std::nullopt;
  return TensorSpec{.dtype = tensor->dtype,
                    .sizes = tensor->sizes,
                    .dim_order = tensor->dim_order,
                    .dynamism = tensor->dynamism,
                    .is_const = tensor->is_constant(),
                    .allocation = tensor->allocation,
                    .lifetime = flow.values[index].lifetime};
}

/// A .pte stores dtypes and memory formats as integers.
Argument typed(Argument argument, std::string_view type) {
  const auto* number = argument.get<std::int64_t>();
  if (number == nullptr) return argument;
  if (type.starts_with("ScalarType") && dtype_numbered(*number)) return {*dtype_numbered(*number)};
  if (type.starts_with("MemoryFormat") && *number >= 0 && *number <= 3) return {static_cast<MemoryFormat>(*number)};
  return argument;
}

class GraphBuilder {
 public:
  GraphBuilder(const Method& method, const Dataflow& flow)
      : method_(method), flow_(flow), latest_(method.values.size()) {
    result_.node_of_value.resize(method.values.size());
    for (const std::string& name : method.operators) schemas_.push_back(find_schema(name));
  }

  ProgramGraph build() && {
    for (std::size_t i = 0; i < method_.inputs.size(); ++i) {
      add_placeholder(method_.inputs[i], InputRole::user_input, fmt::format("input{}", i));
    }
    for (std::size_t i = 0; i < method_.instructions.size(); ++i) add_instruction(i);
    add({.kind = NodeKind::output, .name = "output", .target = "output", .args = {{"", list_of(method_.outputs)}}});
    result_.graph = std::make_shared<const Graph>(std::move(nodes_));
    return std::move(result_);
  }

  // Each of these fills in an instruction's arguments.
  void describe(const KernelCall& call, const Access& access, Node& node) {
    const Schema* schema = schemas_[call.op];
    const bool fits = schema != nullptr && schema->parameters.size() <= call.args.size();
    const std::size_t count = fits ? schema->parameters.size() : call.args.size() - (call.args.empty() ? 0 : 1);
    node.args.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      if (fits && !schema->parameters[i].is_out) {
        const Parameter& parameter = schema->parameters[i];
        node.args.push_back({parameter.name, typed(argument_for(call.args[i]), parameter.type)});
      } else if (!fits && !std::ranges::contains(access.writes, call.args[i])) {
        node.args.push_back({"", argument_for(call.args[i])});
      }
    }
  }
  void describe(const DelegateCall& call, const Access& access, Node& node) {
    node.target = targets::delegate;
    node.extras["backend"] = method_.delegates[call.delegate].backend;
    for (const ValueIndex index : access.reads) node.args.push_back({"", argument_for(index)});
  }
  void describe(const MoveCall& call, const Access&, Node& node) {
    node.args.push_back({"from", argument_for(call.from)});
    if (latest_[call.to]) node.args.push_back({"or_from", {*latest_[call.to]}});  // The other branch's result.
  }
  void describe(const JumpFalseCall& call, const Access&, Node& node) {
    node.args = {{"condition", argument_for(call.condition)}, {"destination", {std::int64_t{call.destination}}}};
  }
  void describe(const FreeCall& call, const Access&, Node& node) { node.args = {{"value", argument_for(call.value)}}; }

  // And each of these turns a value that is no node's result into an argument.
  Argument operator()(const TensorValue&) { return {}; }
  Argument operator()(const IntList& list) { return list_of(list.items); }
  Argument operator()(const TensorList& list) { return list_of(list.items); }
  Argument operator()(const DoubleList& list) { return literals(list.items); }
  Argument operator()(const BoolList& list) { return literals(list.items); }
  Argument operator()(const auto& scalar) { return {scalar}; }

 private:
  template <class Item>
  static Argument literals(const std::vector<Item>& items) {
    Argument::List list;
    for (const Item item : items) list.push_back({item});
    return {std::move(list)};
  }

  Argument list_of(const std::vector<ValueIndex>& items) {
    Argument::List list;
    list.reserve(items.size());
    for (const ValueIndex item : items) list.push_back(item == no_value ? Argument{} : argument_for(item));
    return {std::move(list)};
  }

  Argument argument_for(ValueIndex index) {
    if (!latest_[index] && method_.tensor(index) != nullptr) add_unwritten(index);
    return latest_[index] ? Argument{*latest_[index]} : std::visit(*this, method_.values[index]);
  }

  NodeId add(Node node, ValueIndex value = no_value, std::int32_t instruction = -1) {
    const auto id = static_cast<NodeId>(nodes_.size());
    node.id = id;
    nodes_.push_back(std::make_shared<const Node>(std::move(node)));
    result_.value_of_node.push_back(value);
    result_.instruction_of_node.push_back(instruction);
    return id;
  }

  NodeId add_defining(Node node, ValueIndex value, std::int32_t instruction = -1) {
    node.spec = {.items = {spec_of(method_, flow_, value)}, .present = true};
    if (node.spec.tensor() == nullptr) node.spec.scalar = kind_of(method_.values[value]);
    const NodeId id = add(std::move(node), value, instruction);
    latest_[value] = id;
    if (!result_.node_of_value[value]) result_.node_of_value[value] = id;
    return id;
  }

  void add_placeholder(ValueIndex index, InputRole role, const std::string& fallback_name) {
    const TensorValue* tensor = method_.tensor(index);
    const std::string& name = tensor != nullptr && !tensor->name.empty() ? tensor->name : fallback_name;
    add_defining({.kind = NodeKind::placeholder, .name = name, .target = name, .role = role}, index);
  }

  /// A tensor that is read before any instruction writes it: a static view, a constant or a buffer.
  void add_unwritten(ValueIndex index) {
    const TensorValue& tensor = *method_.tensor(index);
    const ValueIndex base = flow_.values[index].view_of;
    if (base != no_value) {
      Node view{.name = fmt::format("view_v{}", index), .target = std::string(targets::view)};
      view.args = {{"self", argument_for(base)}, {"size", Argument::list_of(tensor.sizes)}};
      add_defining(std::move(view), index);
    } else if (tensor.is_constant()) {
      add_placeholder(index, InputRole::constant, fmt::format("constant_v{}", index));
    } else {
      add_placeholder(index, InputRole::buffer, fmt::format("buffer_v{}", index));
    }
  }

  NodeId add_tuple(Node node, const std::vector<ValueIndex>& results, std::int32_t instruction) {
    node.spec = {.present = !results.empty(), .is_tuple = !results.empty()};
    for (const ValueIndex index : results) node.spec.items.push_back(spec_of(method_, flow_, index));
    const NodeId id = add(node, results.empty() ? no_value : results[0], instruction);
    for (std::int64_t i = 0; i < std::ssize(results); ++i) {
      Node item{
          .name = fmt::format("{}[{}]", node.name, i), .target = std::string(targets::getitem), .source = node.source};
      item.args = {{"", {id}}, {"", {i}}};
      add_defining(std::move(item), results[i], instruction);
    }
    return id;
  }

  void add_instruction(std::size_t index) {
    const Access& access = flow_.access[index];
    const auto instruction = static_cast<std::int32_t>(index);
    Node node{.name = instruction_node_name(method_, index),
              .target = std::string(method_.label_of(index)),
              .dialect = Dialect::backend};
    if (!method_.sources.empty()) node.source = method_.sources[index];
    std::visit([&](const auto& call) { describe(call, access, node); }, method_.instructions[index]);

    // An in-place operator's result and its operand are one tensor under two names.
    std::vector<ValueIndex> results = access.writes;
    const bool in_place = access.alias && results.size() > 1 && std::erase(results, access.alias->of) > 0;
    const NodeId id = results.size() == 1 ? add_defining(std::move(node), results[0], instruction)
                                          : add_tuple(std::move(node), results, instruction);
    if (in_place) latest_[access.alias->of] = latest_[access.alias->name];
    result_.node_of_instruction.push_back(id);
  }

  const Method& method_;
  const Dataflow& flow_;
  std::vector<const Schema*> schemas_;
  std::vector<std::optional<NodeId>> latest_;  ///< The node that last wrote each value.
  std::vector<NodePtr> nodes_;
  ProgramGraph result_;
};

}  // namespace

ProgramGraph program_graph(const Method& method, const Dataflow& flow) { return GraphBuilder(method, flow).build(); }

std::string instruction_node_name(const Method& method, std::size_t instruction) {
  std::string_view name = short_operator_name(method.label_of(instruction));
  if (name.starts_with('_')) name.remove_prefix(1);
  return fmt::format("{}_{}", name, instruction);
}

}  // namespace dimscope
