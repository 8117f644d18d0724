#include "views/state/navigation.hpp"

#include <algorithm>

#include "model/diff/matching.hpp"
#include "views/state/marks.hpp"

namespace dimscope {
namespace {

/// `stages` ascend.
std::optional<Stage> adjacent(const std::vector<Stage>& stages, Stage from, Direction direction) {
  if (direction == Direction::forward) {
    const auto next = std::ranges::upper_bound(stages, from);
    return next == stages.end() ? std::nullopt : std::optional(*next);
  }
  const auto next = std::ranges::lower_bound(stages, from);
  return next == stages.begin() ? std::nullopt : std::optional(*std::prev(next));
}

/// `from` is `count` when there is no current one.
std::size_t cycle(std::size_t from, std::size_t count, Direction direction) {
  if (direction == Direction::forward) return from + 1 >= count ? 0 : from + 1;
  return from == 0 ? count - 1 : from - 1;
}

}  // namespace

std::optional<Stage> adjacent_pass(const AppState& state, Direction direction) {
  std::vector<Stage> stops;
  for (const PassRow& row : state.passes) {
    if (row.is_stop) stops.push_back(row.stage);
  }
  return adjacent(stops, state.stage, direction);
}

std::optional<Stage> adjacent_touch(const AppState& state, Direction direction) {
  std::vector<Stage> stops;
  for (const HistoryEntry& entry : state.history) stops.push_back(entry.stage);
  if (state.selected_instruction()) stops.push_back(state.subject->program_stage());
  return adjacent(stops, state.stage, direction);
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
  return NodeRef{state.scene->stage(), nodes[rows[cycle(current - rows.begin(), rows.size(), direction)]]->id};
}

void go_to_stage(AppState& state, Stage stage) {
  const Subject& subject = *state.subject;
  if (!std::ranges::binary_search(subject.stages, stage)) return;
  std::vector<NodeId> focus;
  for (const NodeId id : state.diagram.focus) {
    if (const Located there = subject.follow({state.stage, id}, stage)) focus.push_back(there.node->id);
  }
  state.diagram.focus = std::move(focus);
  if ((state.stage == subject.program_stage()) != (stage == subject.program_stage())) state.diagram.opened.clear();
  state.stage = stage;
  for (const Step* step = subject.step(stage); step != nullptr && step->parent; step = subject.step(*step->parent)) {
    state.pass_filter.collapsed.erase(*step->parent);
  }
}

void show_node(AppState& state, NodeRef node) {
  if (!state.subject->follow(node, state.stage)) go_to_stage(state, node.stage);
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
  go_to_stage(state, finding.step.value_or(state.subject->last_stage()));
  if (const auto node = node_of(*state.subject, finding)) show_node(state, *node);
}

void show_instruction(AppState& state, std::size_t instruction) {
  const auto node = state.subject->node_of_instruction(instruction);
  if (!node) return;
  go_to_stage(state, node->stage);
  show_node(state, *node);
}

std::optional<NodeRef> node_named(const Subject& subject, Stage stage, std::string_view name) {
  std::vector<Stage> stages = subject.stages;
  std::ranges::stable_sort(stages, {}, [&](Stage other) { return std::max(other, stage) - std::min(other, stage); });
  for (const Stage candidate : stages) {
    if (const Node* node = subject.graph(candidate)->find(name)) return NodeRef{candidate, node->id};
  }
  for (const NodePtr& node : subject.graph(stage)->nodes()) {
    if (node->kind == NodeKind::call && operator_family(node->target) == name) return NodeRef{stage, node->id};
  }
  return std::nullopt;
}

}  // namespace dimscope
