#include "passes/compiler/graph_editor.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "model/base/since.hpp"
#include "model/graph/schema.hpp"
#include "passes/compiler/kernelless_vals.hpp"
#include "passes/meta/strides.hpp"

namespace dimscope {
namespace {

void map_argument(Argument& argument, const std::function<NodeId(NodeId)>& map) {
  if (auto* id = std::get_if<NodeId>(&argument.value)) *id = map(*id);
  if (auto* list = std::get_if<Argument::List>(&argument.value)) {
    for (Argument& item : *list) map_argument(item, map);
  }
}

void flatten(const Argument& argument, std::vector<Argument>& leaves) {
  const auto* list = argument.get<Argument::List>();
  if (list == nullptr) return leaves.push_back(argument);
  for (const Argument& item : *list) flatten(item, leaves);
}

NodePtr with_val(const NodePtr& node, Val val) {
  if (val == node->val) return node;
  Node copy = *node;
  copy.val = std::move(val);
  return std::make_shared<const Node>(std::move(copy));
}

bool has_effects(const Node& node) {
  if (node.kind != NodeKind::call) return node.kind != NodeKind::get_attr;
  if (is_assertion(node.target)) return true;
  const Schema* schema = find_schema(node.target);
  if (schema == nullptr) return node.val.items.empty() && node.val.scalar == "None";
  return std::ranges::any_of(schema->parameters, &Parameter::is_written);
}

bool has_only_contiguous_inputs(const Node& node, const NodeLookup& find) {
  return std::ranges::all_of(node.inputs(), [&](NodeId id) {
    const TensorVal* val = find(id)->val.tensor();
    return val == nullptr || is_contiguous(*val);
  });
}

}  // namespace

const Node& GraphEditor::operator[](NodeId id) const {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) fail("it uses a node that no earlier one defines");
  return *found->second;
}

const TensorVal& GraphEditor::val(NodeId id) const {
  const Node& node = (*this)[id];
  if (node.val.tensor() == nullptr) fail("its input {} has no tensor val", node.name);
  return *node.val.tensor();
}

NodeLookup GraphEditor::lookup() const {
  return [this](NodeId id) {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  };
}

NodeId GraphEditor::insert_call(std::string_view target, std::vector<NamedArgument> args,
                                std::optional<Dialect> dialect) {
  Node node{.target = std::string(target), .dialect = dialect.value_or(visited_->dialect), .args = std::move(args)};
  node.val = require_val(node, lookup(), compile_.release, nullptr);
  return insert(std::move(node));
}

NodeId GraphEditor::insert(Node node) {
  node.id = compile_.namer.fresh_id();
  if (node.name.empty()) node.name = compile_.namer.name_for(node.target, node.dialect);
  node.origins = {visited_->id};
  node.source = visited_->source;
  node.module = visited_->module;
  changed_ = true;
  append(std::make_shared<const Node>(std::move(node)));
  return nodes_.back()->id;
}

void GraphEditor::update(Node node) {
  settled_ = true;
  const bool same = node == *visited_;
  changed_ |= !same;
  NodePtr edited = same ? visited_ : std::make_shared<const Node>(std::move(node));
  NodePtr result = retraced(edited);
  changed_ |= result != edited;
  append(std::move(result));
}

void GraphEditor::replace(NodeId replacement) {
  redirect_users(replacement);
  erase();
}

void GraphEditor::append(NodePtr node) {
  by_id_[node->id] = node.get();
  nodes_.push_back(std::move(node));
}

NodePtr GraphEditor::retraced(NodePtr node) const {
  if (vals_ == Vals::kept || node->target == targets::delegate || is_assertion(node->target)) return node;
  if (node->kind == NodeKind::output && node->val.present) {
    return with_val(node, gather_results(*node, *this, &Node::val));
  }
  if (node->kind != NodeKind::call) return node;
  const bool same_inputs = std::ranges::all_of(node->inputs(), [&](NodeId id) {
    const Node* old = source_.find(id);
    const Node& input = (*this)[id];
    return old == &input || (old != nullptr && old->val == input.val);
  });
  // Export turns oneDNN off and a retrace does not, so they can disagree on a 3-D convolution's layout.
  const bool may_differ =
      node->target == "aten::convolution" && compile_.release >= since::retrace_may_change_a_convolutions_layout;
  return with_val(node,
                  require_val(*node, lookup(), compile_.release, same_inputs && !may_differ ? &node->val : nullptr));
}

void GraphEditor::visit(NodePtr node, const Visitor& visitor) {
  visited_ = node;
  const auto is_replaced = [&](NodeId id) { return replacements_.contains(id); };
  if (!replacements_.empty() && std::ranges::any_of(node->inputs(), is_replaced)) {
    Node copy = *node;
    map_inputs(copy, [&](NodeId id) { return is_replaced(id) ? replacements_.at(id) : id; });
    visited_ = std::make_shared<const Node>(std::move(copy));
  }
  settled_ = false;
  visitor(*visited_, *this);
  if (settled_) return;
  append(retraced(visited_));
  changed_ |= nodes_.back() != node;
}

GraphPtr rewrite(const GraphPtr& graph, Compile& compile, Vals vals, const GraphEditor::Visitor& visit) {
  GraphEditor editor(*graph, compile, vals);
  editor.nodes_.reserve(graph->size());
  editor.by_id_.reserve(graph->size());
  for (const NodePtr& node : graph->nodes()) {
    try {
      editor.visit(node, visit);
    } catch (...) {
      rethrow_at(*node);
    }
  }
  return editor.changed_ ? std::make_shared<const Graph>(std::move(editor.nodes_), graph->subgraphs()) : graph;
}

GraphPtr retrace(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::retraced, [](const Node&, GraphEditor&) {});
}

GraphPtr without_dead_code(const GraphPtr& graph) {
  std::unordered_set<NodeId> used;
  used.reserve(graph->size());
  std::vector<NodePtr> live;
  for (const NodePtr& node : graph->nodes() | std::views::reverse) {
    if (!used.contains(node->id) && !has_effects(*node)) continue;
    for (const NodeId input : node->inputs()) used.insert(input);
    live.push_back(node);
  }
  if (live.size() == graph->size()) return graph;
  std::ranges::reverse(live);
  return std::make_shared<const Graph>(std::move(live), graph->subgraphs());
}

Val require_val(const Node& node, const NodeLookup& find, Release release, const Val* known) {
  Inference inference = infer_val(node, find, release);
  if (inference.ok() && inference.strides_known) return std::move(inference.val);
  if (std::optional<Val> val = kernelless_val(node, find, release)) return std::move(*val);
  if (inference.status != Inference::Status::invalid && known != nullptr && known->present) return *known;
  if (!inference.ok()) fail("cannot infer the result of {}: {}", node.target, inference.reason);
  if (!has_only_contiguous_inputs(node, find)) fail("the strides that {} gives such inputs are unknown", node.target);
  return std::move(inference.val);
}

void map_inputs(Node& node, const std::function<NodeId(NodeId)>& map) {
  for (NamedArgument& argument : node.args) map_argument(argument.value, map);
}

void set_argument(Node& node, std::string_view name, Argument value) {
  const auto found = std::ranges::find(node.args, name, &NamedArgument::name);
  if (found == node.args.end()) return node.args.push_back({std::string(name), std::move(value)});
  found->value = std::move(value);
}

void remove_argument(Node& node, std::string_view name) {
  std::erase_if(node.args, [&](const NamedArgument& argument) { return argument.name == name; });
}

NodeId first_input(const Node& node) {
  const std::vector<NodeId> inputs = node.inputs();
  if (inputs.empty()) fail("{} has no input", node.target);
  return inputs.front();
}

std::vector<NodeId> out_arguments(const Node& node) {
  std::vector<NodeId> outs;
  const Schema* schema = find_schema(node.target);
  if (schema == nullptr) return outs;
  for (const Parameter& parameter : schema->parameters) {
    const Argument* argument = parameter.is_out ? node.arg(parameter.name) : nullptr;
    if (argument != nullptr && argument->get<NodeId>() != nullptr) outs.push_back(*argument->get<NodeId>());
  }
  return outs;
}

std::optional<MemoryFormat> memory_format_of(const Node& node) {
  const Argument* argument = node.arg("memory_format");
  const auto* format = argument != nullptr ? argument->get<MemoryFormat>() : nullptr;
  return format != nullptr ? std::optional(*format) : std::nullopt;
}

bool is_assertion(std::string_view target) {
  return target.starts_with("aten::_assert") || target.starts_with("aten::sym_constrain");
}

std::size_t item_index(const Node& getitem) {
  const auto* index = getitem.args.size() == 2 ? getitem.args[1].value.get<std::int64_t>() : nullptr;
  if (index == nullptr || *index < 0) fail("getitem has no index");
  return static_cast<std::size_t>(*index);
}

std::vector<Argument> graph_results(const Node& output) {
  std::vector<Argument> leaves;
  for (const NamedArgument& argument : output.args) flatten(argument.value, leaves);
  return leaves;
}

std::vector<const Node*> mutated_placeholders(const Graph& graph) {
  std::vector<const Node*> mutated;
  if (graph.output() == nullptr || graph.output()->mutates.empty()) return mutated;
  std::unordered_map<std::string_view, const Node*> placeholders;
  for (const NodePtr& node : graph.nodes()) {
    if (node->kind != NodeKind::placeholder) continue;
    placeholders.emplace(node->target, node.get());
    placeholders.emplace(node->name, node.get());
  }
  for (const std::string& name : graph.output()->mutates) {
    if (name.empty()) break;
    if (!placeholders.contains(name)) fail("a result updates {}, which is no input", name);
    mutated.push_back(placeholders.at(name));
  }
  return mutated;
}

}  // namespace dimscope
