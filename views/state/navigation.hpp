#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "views/state/app_state.hpp"

namespace dimscope {

enum class Direction : std::int8_t { back = -1, forward = 1 };

/// The nearest row of the pass list at which stepping stops.
std::optional<StepId> adjacent_pass(const AppState& state, Direction direction);
/// The nearest pass that touched the selected node.
std::optional<StepId> adjacent_touch(const AppState& state, Direction direction);
/// Wraps round.
std::optional<std::size_t> adjacent_finding(const AppState& state, Direction direction);
/// Among the rows of the node table, which a search narrows. Wraps round.
std::optional<NodeRow> adjacent_match(const AppState& state, Direction direction);
/// Among the earlier selections.
std::optional<std::size_t> adjacent_place(const AppState& state, Direction direction);
/// Where the selection is in the node table.
std::optional<std::size_t> selected_row(const AppState& state);

/// Opens the folds of the pass list that hide the step.
void go_to_step(AppState& state, StepId step_id);
/// Selects the node and scrolls to it. Stays at this step if the node is there.
void show_node(AppState& state, NodeRef node);
/// Selects a node of the blob of one of the program's delegate calls, and opens that.
void show_in_blob(AppState& state, NodeId call, NodeId node);
/// Of the scene on screen.
void show_row(AppState& state, const NodeRow& row);
void show_place(AppState& state, std::size_t index);
/// Remembers the selection if it is a new one.
void note_place(AppState& state);
/// Brings the tab to the front, and opens its panel.
void show_lower(AppState& state, LowerTab tab);
/// Opens the graph's delegate, if that is all there is to see.
void open_lone_delegate(AppState& state);
/// Goes to the pass to blame and the node where the fault began.
void show_finding(AppState& state, std::size_t index);
/// Goes to the program.
void show_instruction(AppState& state, std::size_t instruction);

/// The node of that name at `step`, else at the nearest step that has one, else the first whose operator it names.
std::optional<NodeRef> node_named(const Subject& subject, StepId step_id, std::string_view name);

}  // namespace dimscope
