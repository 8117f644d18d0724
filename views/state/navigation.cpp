#include "views/state/navigation.hpp"

#include <algorithm>

#include "model/diff/matching.hpp"
#include "views/state/marks.hpp"

namespace dimscope {
namespace {

/// `steps` ascend.
std::optional<StepId> adjacent(const std::vector<StepId>& step_ids, StepId from, Direction direction) {
  if (direction == Direction::forward) {
    const auto next = std::ranges::upper_bound(step_ids, from);
    return next == step_ids.end() ? std::nullopt : std::optional(*next);
  }
  const auto next = std::ranges::lower_bound(step_ids, from);
  return next == step_ids.begin() ? std::nullopt : std::optional(*std::prev(next));
}

/// `from` is `count` when there is no current one.
std::size_t cycle(std::size_t from, std::size_t count, Direction direction) {
  if (direction == Direction::forward) return from + 1 >= count ? 0 : from + 1;
  return from == 0 ? count - 1 : from - 1;
}

}  // namespace

std::optional<StepId> adjacent_pass(const AppState& state, Direction direction) {
  std::vector<StepId> stops;
  for (const PassRow& row : state.passes) {
    if (row.is_stop) stops.push_back(row.step_id);
  }
  return adjacent(stops, state.step_id, direction);
}

std::optional<StepId> adjacent_touch(const AppState& state, Direction direction) {
  std::vector<StepId> stops;
  for (const HistoryEntry& entry : state.history) stops.push_back(entry.step_id);
  if (state.selected_instruction()) stops.push_back(state.subject->program_step());
  return adjacent(stops, state.step_id, direction);
}

std::optional<std::size_t> adjacent_finding(const AppState& state, Direction direction) {
  if (!state.diagnosis || state.diagnosis->findings.empty()) return std::nullopt;
  const std::size_t count = state.diagnosis->findings.size();
  return cycle(state.finding.value_or(count), count, direction);
}

std::optional<NodeRef> adjacent_match(const AppState& state, Direction direction) {
  if (!state.scene || state.scene->rows->indices.empty()) return std::nullopt;
  const auto& rows = state.scene->rows->indices;
  const auto& nodes = state.scene->graph->nodes();
  const NodePtr selected = state.selected().node;
  const auto current = std::ranges::find_if(rows, [&](std::uint32_t index) { return nodes[index] == selected; });
  return NodeRef{state.scene->step_id(), nodes[rows[cycle(current - rows.begin(), rows.size(), direction)]]->id};
}

void go_to_step(AppState& state, StepId step_id) {
  const Subject& subject = *state.subject;
  if (!std::ranges::binary_search(subject.step_ids, step_id)) return;
  std::vector<NodeId> focus;
  for (const NodeId id : state.diagram.focus) {
    if (const Located there = subject.follow({state.step_id, id}, step_id)) focus.push_back(there.node->id);
  }
  state.diagram.focus = std::move(focus);
  if ((state.step_id == subject.program_step()) != (step_id == subject.program_step())) state.diagram.opened.clear();
  state.step_id = step_id;
  for (const Step* step = subject.step(step_id); step != nullptr && step->parent; step = subject.step(*step->parent)) {
    state.pass_filter.collapsed.erase(*step->parent);
  }
}

void show_node(AppState& state, NodeRef node) {
  if (!state.subject->follow(node, state.step_id)) go_to_step(state, node.step_id);
  state.selection = node;
  state.inside_delegate = {};
  state.cues.push_back(Cue::reveal);
}

void show_finding(AppState& state, std::size_t index) {
  if (!state.diagnosis || index >= state.diagnosis->findings.size()) return;
  const Finding& finding = state.diagnosis->findings[index];
  state.finding = index;
  state.lower_tab = LowerTab::findings;
  state.diagram.focus.clear();
  go_to_step(state, finding.step.value_or(state.subject->last_step()));
  if (const auto node = node_of(*state.subject, finding)) show_node(state, *node);
}

void show_instruction(AppState& state, std::size_t instruction) {
  const auto node = state.subject->node_of_instruction(instruction);
  if (!node) return;
  go_to_step(state, node->step_id);
  show_node(state, *node);
}

std::optional<NodeRef> node_named(const Subject& subject, StepId step_id, std::string_view name) {
  std::vector<StepId> step_ids = subject.step_ids;
  std::ranges::stable_sort(step_ids, {},
                           [&](StepId other) { return std::max(other, step_id) - std::min(other, step_id); });
  for (const StepId candidate : step_ids) {
    if (const Node* node = subject.graph(candidate)->find(name)) return NodeRef{candidate, node->id};
  }
  for (const NodePtr& node : subject.graph(step_id)->nodes()) {
    if (node->kind == NodeKind::call && operator_family(node->target) == name) return NodeRef{step_id, node->id};
  }
  return std::nullopt;
}

}  // namespace dimscope
