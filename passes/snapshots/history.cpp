#include "passes/snapshots/history.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_set>

#include "model/graph/schema.hpp"

namespace dimscope {
namespace {

void gather_nodes(const Graph& graph, std::vector<NodePtr>& nodes, std::unordered_set<NodeId>& seen) {
  for (const NodePtr& node : graph.nodes()) {
    if (!seen.insert(node->id).second) continue;
    const GraphPtr inner = graph.subgraph_of(*node);
    const bool is_delegated = inner != nullptr && node->extras.contains("backend");
    if (inner != nullptr && !is_delegated) gather_nodes(*inner, nodes, seen);
    nodes.push_back(node);
  }
}

GraphPtr with_branches(const GraphPtr& graph) {
  if (graph->subgraphs().empty()) return graph;
  std::vector<NodePtr> nodes;
  std::unordered_set<NodeId> seen;
  gather_nodes(*graph, nodes, seen);
  return std::make_shared<const Graph>(std::move(nodes));
}

bool same_but_for_nodes(const Argument& a, const Argument& b) {
  const auto* first = a.get<Argument::List>();
  const auto* second = b.get<Argument::List>();
  if (first != nullptr && second != nullptr) return std::ranges::equal(*first, *second, same_but_for_nodes);
  return (a.get<NodeId>() != nullptr && b.get<NodeId>() != nullptr) || a == b;
}

bool is_out_variant_of(const Node& node, const Node& functional) {
  const Schema* schema = find_schema(node.target);
  return schema != nullptr && schema->functional == functional.target;
}

}  // namespace

History::History(const Trace& trace, LaneId lane) : trace_(&trace), lane_(lane), links_(trace.history(lane)) {
  flat_.push_back(links_.empty() ? std::make_shared<const Graph>() : with_branches(links_.front().before));
  for (const Link& link : links_) flat_.push_back(link.after == link.before ? flat_.back() : with_branches(link.after));
  for (const StepId step : trace.step_ids()) {
    if (trace.steps[step].lane == lane && trace.steps[step].kind != StepKind::stage) passes_.push_back(step);
  }
}

const Graph& History::first_graph() const {
  SnapshotId first;
  while (first < last_snapshot() && snapshot(first).size() == 0) ++first;
  return snapshot(first);
}

const Graph& History::snapshot(SnapshotId at) const {
  if (links_.empty()) return *flat_.front();
  return at == SnapshotId() ? *links_.front().before : *links_[link_into(at)].after;
}

bool History::is_users(LinkId link) const { return !is_start(link) && dimscope::is_users(step(link)); }

const Node* History::ancestor(NodeId id, SnapshotId earlier) const {
  const Node* node = last_graph().find(id);
  for (SnapshotId at = last_snapshot(); node != nullptr && at > earlier; --at) {
    const Graph& graph = flat(at.previous());
    const Node* same = graph.find(node->id);
    node = same != nullptr || node->origins.empty() ? same : graph.find(node->origins.front());
  }
  return node;
}

std::optional<LinkId> History::users_last_edit(NodeId id, SnapshotId at) const {
  for (const LinkId link : links_back_from(at)) {
    const Node* node = after(link).find(id);
    if (node == nullptr) break;
    const Node* old = before(link).find(id);
    if (is_users(link) && (old == nullptr || !(same_operation(*old, *node) || is_out_variant_of(*node, *old)))) {
      return link;
    }
    if (old == nullptr && !node->origins.empty()) id = node->origins.front();
  }
  return std::nullopt;
}

std::optional<LinkId> History::users_pass_over_specs() const {
  std::optional<LinkId> found;
  for (const LinkId link : links_back_from(last_snapshot())) {
    if (step(link).name == spec_prop_pass) return found;
    if (is_users(link) && (!found || (is_idle(*found) && !is_idle(link)))) found = link;
  }
  return std::nullopt;
}

bool is_users(const Step& step) {
  if (step.defined_at.known()) return !step.defined_at.is_library();
  return step.kind == StepKind::outside && !step.parent;
}

bool is_within(const Trace& trace, StepId step, StepId outer) {
  std::optional<StepId> current = step;
  while (current && *current > outer) current = trace.steps[*current].parent;
  return current == outer;
}

bool same_operation(const Node& a, const Node& b) {
  const auto same = [](const NamedArgument& x, const NamedArgument& y) { return same_but_for_nodes(x.value, y.value); };
  if (a.kind != NodeKind::call) return a.kind == b.kind;
  return a.target == b.target && std::ranges::equal(a.args, b.args, same);
}

}  // namespace dimscope
