#include "model/diff/diff.hpp"

#include <algorithm>
#include <utility>

#include "model/base/text.hpp"
#include "model/diff/field_changes.hpp"

namespace dimscope {
namespace {

bool has_vals(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const NodePtr& node) { return node->val.present; });
}

bool is_program(const Graph& graph) {
  return !has_vals(graph) && std::ranges::any_of(graph.nodes(), [](const NodePtr& node) { return node->spec.present; });
}

bool spans_levels(const Graph& before, const Graph& after, Lineage lineage) {
  if (lineage == Lineage::shared) return false;
  return (is_program(before) && has_vals(after)) || (has_vals(before) && is_program(after));
}

/// Snapshots share the nodes that a pass left alone.
bool is_untouched(const NodePtr& before, const NodePtr& after, const MatchOptions& options) {
  return before == after && options.lineage == Lineage::shared;
}

void add_change(GraphDiff& diff, NodeChange change, const DiffContext& context) {
  // A program has no getitem. Its graph has one for every result, used or not, which would be no news.
  if (context.across_levels && change.kind != ChangeKind::changed && change.node().target == targets::getitem) return;
  if (change.before) diff.change_of_before[change.before->id] = diff.changes.size();
  if (change.after) diff.change_of_after[change.after->id] = diff.changes.size();
  diff.changes.push_back(std::move(change));
}

void add_own_changes(GraphDiff& diff, const DiffContext& context) {
  const std::vector<NodePtr>& earlier = context.before.nodes();
  std::size_t passed = 0;
  const auto add_removed_up_to = [&](std::size_t end) {
    for (; passed < end; ++passed) {
      if (diff.matching.after_of(earlier[passed]->id)) continue;
      add_change(diff, {ChangeKind::removed, earlier[passed]}, context);
    }
  };
  for (const NodePtr& node : context.after.nodes()) {
    const auto partner = diff.matching.before_of(node->id);
    if (!partner) {
      add_change(diff, {ChangeKind::added, nullptr, node}, context);
      continue;
    }
    const std::size_t index = *context.before.index_of(*partner);
    add_removed_up_to(index);
    if (is_untouched(earlier[index], node, context.options)) continue;
    std::vector<FieldChange> fields = field_changes(*earlier[index], *node, context);
    if (!fields.empty()) add_change(diff, {ChangeKind::changed, earlier[index], node, std::move(fields)}, context);
  }
  add_removed_up_to(earlier.size());
}

/// Subgraphs pair as the nodes that refer to them do, since their names are numbered.
void add_subgraph_changes(GraphDiff& diff, const DiffContext& context) {
  for (const NodePtr& node : context.after.nodes()) {
    const GraphPtr after = context.after.subgraph_of(*node);
    const auto partner = after ? diff.matching.before_of(node->id) : std::nullopt;
    const GraphPtr before = partner ? context.before.subgraph_of(*context.before.find(*partner)) : nullptr;
    if (!before || before == after) continue;
    for (NodeChange& change : diff_graphs(*before, *after, context.options).changes) {
      change.scope = change.scope.empty() ? node->target : node->target + "/" + change.scope;
      diff.changes.push_back(std::move(change));
    }
  }
}

const NodeChange* find_change(const GraphDiff& diff, const std::unordered_map<NodeId, std::size_t>& index, NodeId id) {
  const auto found = index.find(id);
  return found == index.end() ? nullptr : &diff.changes[found->second];
}

}  // namespace

const FieldChange* NodeChange::field(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &FieldChange::field);
  return found == fields.end() ? nullptr : &*found;
}

std::size_t GraphDiff::count(ChangeKind kind) const {
  return static_cast<std::size_t>(std::ranges::count(changes, kind, &NodeChange::kind));
}

const NodeChange* GraphDiff::find_after(NodeId id) const { return find_change(*this, change_of_after, id); }
const NodeChange* GraphDiff::find_before(NodeId id) const { return find_change(*this, change_of_before, id); }

GraphDiff diff_graphs(const Graph& before, const Graph& after, const MatchOptions& options) {
  GraphDiff diff{.matching = match_nodes(before, after, options)};
  const DiffContext context{before, after, options, &diff.matching, spans_levels(before, after, options.lineage)};
  add_own_changes(diff, context);
  add_subgraph_changes(diff, context);
  return diff;
}

std::vector<FieldChange> diff_node(const Node& before, const Graph& graph_before, const Node& after,
                                   const Graph& graph_after) {
  if (&before == &after) return {};
  const MatchOptions options;
  return field_changes(before, after, {graph_before, graph_after, options});
}

bool is_telling(const FieldChange& change) {
  const bool appears = (change.field.starts_with("val") || change.field.starts_with("spec")) && !change.before.text;
  const bool is_meta = change.field.starts_with("extras.") && change.field != "extras.backend";
  return !change.incidental && !appears && !is_meta && change.field != "dialect";
}

bool is_telling(const NodeChange& change) {
  if (change.node().target == targets::alloc) return false;
  const auto tells = [](const FieldChange& field) { return is_telling(field); };
  return change.kind != ChangeKind::changed || std::ranges::any_of(change.fields, tells);
}

std::string_view name_of(ChangeKind kind) {
  constexpr std::string_view names[] = {"added", "removed", "changed"};
  return names[std::to_underlying(kind)];
}

std::string describe(const FieldChange& change) {
  const std::string line =
      fmt::format("{} {} -> {}", change.field, change.before.text.value_or("none"), change.after.text.value_or("none"));
  return change.remark.empty() ? line : fmt::format("{} ({})", line, change.remark);
}

}  // namespace dimscope
