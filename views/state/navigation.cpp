#include "views/state/navigation.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/diff/matching.hpp"
#include "views/layout/operator_kind.hpp"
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

/// Opens each card that the node lies inside.
void open_holders(DiagramOptions& options, const Graph& graph, const Located& located) {
  if (&graph == located.graph.get()) return;
  for (const NodePtr& node : graph.nodes()) {
    for (const GraphPtr& inner : graphs_held_by(*node, graph)) {
      if (!locate(inner, located.node->id)) continue;
      options.opened.insert(node->id);
      return open_holders(options, *inner, located);
    }
  }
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

std::optional<std::size_t> selected_row(const AppState& state) {
  const Located selected = state.selected();
  if (!selected) return std::nullopt;
  const Node* wanted = state.inside_delegate ? state.inside_delegate.node.get() : selected.node.get();
  const std::vector<NodeRow>& rows = state.scene->rows->rows;
  const auto found = std::ranges::find(rows, wanted, &NodeRow::node);
  return found == rows.end() ? std::nullopt : std::optional<std::size_t>(found - rows.begin());
}

std::optional<NodeRow> adjacent_match(const AppState& state, Direction direction) {
  if (!state.scene || state.scene->rows->rows.empty()) return std::nullopt;
  const std::vector<NodeRow>& rows = state.scene->rows->rows;
  return rows[cycle(selected_row(state).value_or(rows.size()), rows.size(), direction)];
}

std::optional<std::size_t> adjacent_place(const AppState& state, Direction direction) {
  // With nothing selected, the way back starts with what last was.
  if (direction == Direction::back && !state.selection && !state.places.empty()) return state.place;
  const std::size_t index = state.place + std::to_underlying(direction);
  return index < state.places.size() ? std::optional(index) : std::nullopt;
}

void go_to_step(AppState& state, StepId step_id) {
  const Subject& subject = *state.subject;
  if (!std::ranges::binary_search(subject.step_ids, step_id)) return;
  std::vector<NodeId> focus;
  for (const NodeId id : state.diagram.focus) {
    if (const Located there = subject.follow({state.step_id, id}, step_id)) focus.push_back(there.node->id);
  }
  state.diagram.focus = std::move(focus);
  const bool has_other_ids = (state.step_id == subject.program_step()) != (step_id == subject.program_step());
  state.step_id = step_id;
  if (has_other_ids) {
    state.inside_delegate = {};
    state.diagram.opened.clear();
    open_lone_delegate(state);
  }
  for (const Step* step = subject.step(step_id); step != nullptr && step->parent; step = subject.step(*step->parent)) {
    state.pass_filter.collapsed.erase(*step->parent);
  }
}

void show_node(AppState& state, NodeRef node) {
  if (!state.subject->follow(node, state.step_id)) go_to_step(state, node.step_id);
  state.selection = node;
  state.inside_delegate = {};
  state.cues.push_back(Cue::reveal);
  const Located here = state.subject->follow(node, state.step_id);
  if (here) open_holders(state.diagram, *state.subject->graph(state.step_id), here);
}

void show_in_blob(AppState& state, NodeId call, NodeId node) {
  show_node(state, {state.subject->program_step(), call});
  state.inside_delegate = locate(state.subject->blob_of(call), node);
  state.diagram.opened.insert(call);
}

void show_row(AppState& state, const NodeRow& row) {
  if (row.is_in_blob) return show_in_blob(state, row.holder->id, row.node->id);
  show_node(state, {state.scene->step_id(), row.node->id});
}

void show_place(AppState& state, std::size_t index) {
  state.place = index;
  go_to_step(state, state.places[index].step_id);
  show_node(state, state.places[index].node);
}

void note_place(AppState& state) {
  if (!state.selection) return;
  const bool is_new = state.places.empty() || state.places[state.place].node != state.selection;
  if (is_new) {
    state.places.resize(state.places.empty() ? 0 : state.place + 1);
    state.place = state.places.size();
    state.places.push_back({.node = *state.selection});
  }
  state.places[state.place].step_id = state.step_id;
}

void show_lower(AppState& state, LowerTab tab) {
  state.lower_tab = tab;
  state.is_lower_asked_for = state.settings.shows_lower = true;
  if (state.filling != Panel::lower) state.filling.reset();
}

void open_lone_delegate(AppState& state) {
  const auto does_work = [](const NodePtr& node) {
    const OperatorKind kind = operator_kind(*node);
    return kind != OperatorKind::none && kind != OperatorKind::movement && kind != OperatorKind::quantization &&
           node->target != targets::alloc;
  };
  const GraphPtr graph = state.subject->graph(state.step_id);
  auto calls = graph->nodes() | std::views::filter(does_work);
  if (std::ranges::distance(calls) == 1 && calls.front()->target == targets::delegate) {
    state.diagram.opened.insert(calls.front()->id);
  }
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
