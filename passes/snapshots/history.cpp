#include "passes/snapshots/history.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_set>

#include "model/base/text.hpp"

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

std::string describe_edit(const SourceLine& line) {
  const bool is_named = !line.function.empty() && !line.function.starts_with('<');  // Not <module> or <lambda>.
  return is_named ? fmt::format("an edit by {}() outside any pass", line.function) : "an edit outside any pass";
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

}  // namespace

History::History(const Trace& trace, std::size_t lane) : trace_(&trace), lane_(lane), links_(trace.history(lane)) {
  states_.push_back(links_.empty() ? std::make_shared<const Graph>() : with_branches(links_.front().before));
  for (const Link& link : links_) {
    states_.push_back(link.after == link.before ? states_.back() : with_branches(link.after));
  }
  for (std::size_t i = 0; i < trace.steps.size(); ++i) {
    if (trace.steps[i].lane == lane && trace.steps[i].kind != StepKind::stage) passes_.push_back(i);
  }
}

const Graph& History::first_graph() const {
  std::size_t first = 0;
  while (first < last_state() && snapshot(first).size() == 0) ++first;
  return snapshot(first);
}

const Graph& History::snapshot(std::size_t state) const {
  if (links_.empty()) return *states_.front();
  return state == 0 ? *links_.front().before : *links_[state - 1].after;
}

bool History::is_start(std::size_t link) const { return state(link).size() == 0; }

bool History::is_users(std::size_t link) const { return !is_start(link) && dimscope::is_users(step(link)); }

std::string History::describe_step(std::size_t index) const {
  const Step& step = trace_->steps[index];
  if (step.kind == StepKind::outside && !step.parent) return describe_edit(step.defined_at);
  if (step.kind == StepKind::stage) return step.name;
  const Lane& lane = trace_->lanes[lane_];
  return fmt::format("{} (pass {} of {}{})", step.name, std::ranges::lower_bound(passes_, index) - passes_.begin() + 1,
                     passes_.size(), lane.kind == LaneKind::partition ? " in " + lane.name : "");
}

const Node* History::ancestor(NodeId id, std::size_t earlier) const {
  const Node* node = state(last_state()).find(id);
  for (std::size_t at = last_state(); node != nullptr && at-- > earlier;) {
    const Node* same = state(at).find(node->id);
    node = same != nullptr || node->origins.empty() ? same : state(at).find(node->origins.front());
  }
  return node;
}

std::optional<std::size_t> History::users_last_edit(NodeId id, std::size_t from) const {
  for (std::size_t link = from; link-- > 0;) {
    const Node* after = state(link + 1).find(id);
    if (after == nullptr) break;
    const Node* before = state(link).find(id);
    if (is_users(link) && (before == nullptr || !same_operation(*before, *after))) return link;
    if (before == nullptr && !after->origins.empty()) id = after->origins.front();
  }
  return std::nullopt;
}

std::optional<std::size_t> History::users_pass_over_specs() const {
  std::optional<std::size_t> found;
  for (std::size_t link = link_count(); link-- > 0;) {
    if (step(link).name == spec_prop_pass) return found;
    if (is_users(link) && (!found || (is_idle(*found) && !is_idle(link)))) found = link;
  }
  return std::nullopt;
}

void History::blame(Finding& finding, std::size_t link, std::optional<NodeId> id) const {
  blame_step(finding, *trace_, step_index(link));
  const Node* node = id ? state(link + 1).find(*id) : nullptr;
  if (node == nullptr) return;
  point_at(finding, *node);
  if (!finding.pass_source.known() && state(link).find(*id) == nullptr) finding.pass_source = node->made_at;
}

bool is_users(const Step& step) {
  if (step.defined_at.known()) return !step.defined_at.is_library();
  return step.kind == StepKind::outside && !step.parent;
}

bool is_within(const Trace& trace, std::size_t step, std::size_t outer) {
  std::optional<std::size_t> current = step;
  while (current && *current > outer) current = trace.steps[*current].parent;
  return current == outer;
}

void blame_step(Finding& finding, const Trace& trace, std::size_t step) {
  finding.step = step;
  finding.pass = trace.steps[step].name;
  finding.pass_source = trace.steps[step].defined_at;
}

void point_at(Finding& finding, const Node& node) {
  finding.node = node.name;
  finding.node_id = node.id;
  if (finding.op.empty() && node.kind == NodeKind::call) finding.op = node.target;
  // A strict export of a bare nn.Sequential leaves only frames of torch's own tracer.
  if (node.source.known() && !node.source.file.starts_with("torch/_")) finding.source = node.source;
}

bool same_operation(const Node& a, const Node& b) {
  const auto same = [](const NamedArgument& x, const NamedArgument& y) { return same_but_for_nodes(x.value, y.value); };
  if (a.kind != NodeKind::call) return a.kind == b.kind;
  return a.target == b.target && std::ranges::equal(a.args, b.args, same);
}

std::string some_of(std::vector<std::string> names) {
  constexpr std::size_t shown = 4;
  if (const std::size_t count = names.size(); count > shown + 1) {
    names.resize(shown);
    names.push_back(fmt::format("{} more", count - shown));
  }
  return listed(names);
}

}  // namespace dimscope
