#include "model/formats/graph_json.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"
#include "model/formats/graph_json_values.hpp"

namespace dimscope {
namespace {

std::string text_of(const Json& object, std::string_view key) { return member(object, key).get<std::string>(); }

/// The name of the value that an argument stands for, or "" for a literal.
std::string value_name(const Json& argument) {
  const auto [tag, value] = open_union(argument);
  if (tag == "as_tensor" || tag == "as_custom_obj") return text_of(value, "name");
  const Json* name = tag.starts_with("as_sym_") && value.is_object() ? find_member(value, "as_name") : nullptr;
  return name != nullptr ? name->get<std::string>() : "";
}

/// The exported node at the end of a `from_node` chain.
std::string exported_name(const Json& metadata) {
  const Json* chain = find_member(metadata, "from_node");
  if (chain == nullptr) return {};
  const Json parsed = parse_json(chain->get_ref<const std::string&>());
  std::string name;
  for (const Json* link = &parsed; link != nullptr && link->is_array() && !link->empty();
       link = find_member(link->front(), "from_node")) {
    name = text_of(link->front(), "name");
  }
  return name;
}

}  // namespace

/// Builds one graph or subgraph.
class GraphAssembler {
 public:
  GraphAssembler(GraphJsonReader& reader, const Json& graph, GraphWriter writer, const Graph* exported)
      : reader_(reader), graph_(graph), writer_(writer) {
    if (exported == nullptr) return;
    for (const NodePtr& node : exported->nodes()) exported_.emplace(node->name, node->id);
  }

  GraphPtr assemble(const Json* signature, const std::string& constant_prefix) && {
    limits::nodes.enforce(items_of(graph_, "nodes").size());
    constant_prefix_ = constant_prefix;
    const Json::array_t no_specs;
    add_placeholders(signature != nullptr ? items_of(*signature, "input_specs") : no_specs);
    std::size_t index = 0;
    for (const Json& node : items_of(graph_, "nodes")) within("node", index++, [&] { add_call(node); });
    add_output(signature != nullptr ? items_of(*signature, "output_specs") : no_specs);

    std::vector<NodePtr> shared;
    for (Node& node : nodes_) {
      if (unused_results_.contains(node.id)) continue;
      shared.push_back(std::make_shared<const Node>(std::move(node)));
    }
    return std::make_shared<const Graph>(std::move(shared), std::move(subgraphs_));
  }

 private:
  Node& add(Node node) {
    node.id = NodeId{reader_.next_id_++};
    if (const auto same = exported_.find(node.name); same != exported_.end() && node.kind != NodeKind::call) {
      if (node.kind != NodeKind::get_attr) node.id = same->second;
    }
    return nodes_.emplace_back(std::move(node));
  }

  /// Adds a node that later arguments refer to by its name.
  Node& define(Node node) {
    Node& added = add(std::move(node));
    ids_[added.name] = added.id;
    return added;
  }

  [[nodiscard]] Val val_named(const std::string& name) const {
    if (const Json* meta = find_member(member(graph_, "tensor_values"), name)) {
      return Val::of(within("tensor", name, [&] { return read_tensor_meta(*meta, writer_, reader_.release_); }));
    }
    for (const std::string_view table : {"sym_int_values", "sym_bool_values", "sym_float_values"}) {
      const Json* values = find_member(graph_, table);
      const Json* symbol = values != nullptr ? find_member(*values, name) : nullptr;
      if (symbol == nullptr) continue;
      const auto [tag, value] = open_union(*symbol);
      return {.present = true,
              .scalar = tag == "as_expr" ? readable_expression(text_of(value, "expr_str")) : dump_json(value)};
    }
    return {};
  }

  Argument reference(const std::string& name) {
    const auto found = ids_.find(name);
    if (found == ids_.end()) fail("no earlier node defines {}", name);
    unused_results_.erase(found->second);
    return {found->second};
  }

  Argument attribute(const std::string& name, GraphPtr subgraph) {
    subgraphs_[name] = std::move(subgraph);
    return {add({.kind = NodeKind::get_attr, .name = name, .target = name}).id};
  }

  /// ExecuTorch stores a delegated part as JSON inside a string.
  Argument lowered_module(const std::string& name, const Json& argument) {
    const Json module = parse_json(member(argument, "as_string").get_ref<const std::string&>());
    // Each level is a string to the JSON parser, whose own limit on nesting therefore does not see it.
    limits::json_depth.enforce(static_cast<std::uint64_t>(std::ranges::count(constant_prefix_, '/')));
    Argument result = attribute(name, reader_.read(member(module, "original_module"), constant_prefix_ + name + "/"));
    nodes_.back().extras["backend"] = text_of(module, "backend_id");
    return result;
  }

  Argument read_list(std::string_view item_tag, const Json& items) {
    if (!items.is_array()) fail("{}s is not a list", item_tag);
    Argument::List list;
    for (const Json& item : items) list.push_back(read_tagged(item_tag, item));
    return {std::move(list)};
  }

  Argument read_tagged(std::string_view tag, const Json& value) {
    if (tag == "as_none") return {};
    if (tag == "as_tensor" || tag == "as_custom_obj") return reference(text_of(value, "name"));
    if (tag == "as_name") return reference(value.get<std::string>());
    if (tag == "as_int") return {as_integer(value)};
    if (tag == "as_float") return {as_double(value)};
    if (tag == "as_bool") return {value.get<bool>()};
    if (tag == "as_string") return {value.get<std::string>()};
    if (tag == "as_scalar_type") return {read_scalar_type(value, writer_)};
    if (tag == "as_memory_format") return {read_memory_format(value)};
    if (tag == "as_device") return {Opaque{text_of(value, "type")}};
    if (tag == "as_layout") return {Opaque{as_integer(value) == 7 ? "torch.strided" : "a sparse layout"}};
    if (tag == "as_sym_int" || tag == "as_sym_bool" || tag == "as_sym_float" || tag == "as_optional_tensor") {
      return read_argument(value);
    }
    if (tag == "as_graph") {
      GraphAssembler body(reader_, member(value, "graph"), writer_, nullptr);
      return attribute(text_of(value, "name"), std::move(body).assemble(nullptr, constant_prefix_));
    }
    if (tag == "as_nested_tensors") return read_list("as_tensors", value);
    if (tag == "as_int_lists") return read_list("as_ints", value);
    if (tag.ends_with('s')) return read_list(tag.substr(0, tag.size() - 1), value);
    return {Opaque{value.is_string() ? value.get<std::string>() : dump_json(value)}};
  }

  Argument read_argument(const Json& json) {
    const auto [tag, value] = open_union(json);
    return read_tagged(tag, value);
  }

  void apply_input_spec(const Json& spec, Node& node) const {
    static const std::map<std::string_view, InputRole> weights{
        {"parameter", InputRole::parameter}, {"buffer", InputRole::buffer}, {"tensor_constant", InputRole::constant}};
    const auto [kind, details] = open_union(spec);
    if (kind == "constant_input") node.name = node.target = text_of(details, "name");
    node.role = kind == "user_input" || kind == "constant_input" ? InputRole::user_input : InputRole::none;
    if (!weights.contains(kind)) return;
    node.role = weights.at(kind);
    node.target = text_of(details, fmt::format("{}_name", kind));
    node.constant = constant_prefix_ + node.target;
  }

  void add_placeholders(const Json::array_t& specs) {
    const Json::array_t& inputs = items_of(graph_, "inputs");
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      Node node{.kind = NodeKind::placeholder, .name = value_name(inputs[i]), .role = InputRole::user_input};
      if (node.name.empty()) {
        node.name = fmt::format("arg{}", i);
        node.val = {.present = true, .scalar = format_argument(read_argument(inputs[i]), Graph())};
      } else {
        node.val = val_named(node.name);
      }
      node.target = node.name;
      if (i < specs.size()) apply_input_spec(specs[i], node);
      define(std::move(node));
    }
  }

  /// The names of the values that a call defines, with "" for a None, and whether they form a tuple.
  static std::pair<std::vector<std::string>, bool> results_of(const Json& json, const Node& node) {
    const Json::array_t& outputs = items_of(json, "outputs");
    std::vector<std::string> names;
    if (outputs.size() == 1 && outputs[0].contains("as_tensors")) {
      for (const Json& tensor : items_of(outputs[0], "as_tensors")) names.push_back(text_of(tensor, "name"));
      return {names, true};
    }
    for (const Json& output : outputs) names.push_back(value_name(output));
    const Json* single = find_member(json, "is_hop_single_tensor_return");
    const bool boxed = node.target.starts_with("higher_order::") && single != nullptr && !single->get<bool>();
    return {names, names.size() > 1 || boxed};
  }

  void add_tuple(Node node, const std::vector<std::string>& results) {
    node.val = {.present = true, .is_tuple = true};
    std::vector<Node> items;
    for (const std::string& name : results) {
      items.push_back({.name = name,
                       .target = std::string(targets::getitem),
                       .val = val_named(name),
                       .source = node.source,
                       .module = node.module});
      const TensorVal* tensor = items.back().val.tensor();
      node.val.items.push_back(tensor != nullptr ? std::optional(*tensor) : std::nullopt);
    }
    const NodeId tuple = add(std::move(node)).id;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (items[i].name.empty()) continue;
      items[i].args = {{"", {tuple}}, {"", {static_cast<std::int64_t>(i)}}};
      const Node& item = define(std::move(items[i]));
      // The writer makes up such a name for a result that no getitem took.
      if (item.name.contains("_unused_")) unused_results_.insert(item.id);
    }
  }

  void add_call(const Json& json) {
    Node node;
    read_target(text_of(json, "target"), node);
    const bool is_delegate = node.target == targets::delegate;
    for (const Json& input : items_of(json, "inputs")) {
      const std::string name = text_of(input, "name");
      const Json& argument = member(input, "arg");
      Argument value = is_delegate && node.args.empty() ? lowered_module(name, argument) : read_argument(argument);
      node.args.push_back({is_delegate ? "" : name, std::move(value)});
    }
    if (const Json* metadata = find_member(json, "metadata")) {
      read_node_metadata(*metadata, node);
      if (!exported_.empty()) link_origin(exported_name(*metadata), node);
    }

    const auto [results, is_tuple] = results_of(json, node);
    if (!is_tuple && !results.empty() && !results[0].empty()) {
      node.name = results[0];
      node.val = val_named(node.name);
      define(std::move(node));
      return;
    }
    const Json* name = find_member(json, "name");
    node.name = name != nullptr ? name->get<std::string>() : invent_name(node.target);
    if (is_tuple) return add_tuple(std::move(node), results);
    node.val = {.present = true, .scalar = "None"};
    add(std::move(node));
  }

  void link_origin(const std::string& name, Node& node) const {
    if (const auto origin = exported_.find(name); origin != exported_.end()) node.origins = {origin->second};
  }

  /// Older writers drop the name of a node whose result is no single value. FX would number it thus.
  std::string invent_name(std::string_view target) {
    const std::string base(short_operator_name(target));
    while (true) {
      const int count = name_counts_[base]++;
      std::string name = count == 0 ? base : fmt::format("{}_{}", base, count);
      if (find_member(member(graph_, "tensor_values"), name) == nullptr) return name;
    }
  }

  void add_output(const Json::array_t& specs) {
    Node node{.kind = NodeKind::output, .name = "output", .target = "output"};
    Argument::List results;
    for (const Json& output : items_of(graph_, "outputs")) results.push_back(read_argument(output));
    for (std::size_t i = 0; i < std::min(specs.size(), results.size()); ++i) {
      const auto [kind, details] = open_union(specs[i]);
      if (!kind.ends_with("_mutation")) continue;
      node.mutates.resize(results.size());
      node.mutates[i] = text_of(details, fmt::format("{}_name", kind.substr(0, kind.rfind('_'))));
    }
    node.args = {{"", {std::move(results)}}};
    add(std::move(node));
  }

  GraphJsonReader& reader_;
  const Json& graph_;
  GraphWriter writer_;
  std::string constant_prefix_;
  std::unordered_map<std::string, NodeId> exported_;
  std::deque<Node> nodes_;
  Subgraphs subgraphs_;
  std::unordered_map<std::string, NodeId> ids_;
  std::unordered_map<std::string, int> name_counts_;
  std::set<NodeId> unused_results_;
};

bool is_graph_json(const Json& json) { return json.is_object() && json.contains("graph_module"); }

GraphPtr GraphJsonReader::read(const Json& exported_program, const std::string& constant_prefix,
                               const Graph* exported) {
  const GraphWriter writer = writer_of(exported_program);
  const Json& module = member(exported_program, "graph_module");
  GraphAssembler assembler(*this, member(module, "graph"), writer, exported);
  return std::move(assembler).assemble(find_member(module, "signature"), constant_prefix);
}

}  // namespace dimscope
