#include <algorithm>

#include "views/state/command_table.hpp"

namespace dimscope::commands {
namespace {

void add_tab_commands(Table& table) {
  const auto main = [](auto& state) -> auto& { return state.main_tab; };
  const auto add_lower = [&](std::string id, std::string label, std::string shortcut, LowerTab tab) {
    table.add(std::move(id), std::move(label), std::move(shortcut), is_open,
              edits([tab](AppState& state) { show_lower(state, tab); }),
              [tab](State state) { return state.lower_tab == tab && state.shows(Panel::lower); });
  };
  table.group("View");
  table.choice("view.graph", "Graph", "Ctrl+1", is_open, main, MainTab::graph);
  table.choice("view.compare", "Before and after", "Ctrl+2", is_open, main, MainTab::compare);
  table.choice("view.nodes", "Nodes", "Ctrl+3", is_open, main, MainTab::nodes);
  table.choice("view.layouts", "Layouts", "Ctrl+L", is_open, main, MainTab::layouts);
  table.choice("view.program", "Program", "Ctrl+4", is_open, main, MainTab::program);
  table.choice("view.memory", "Memory", "Ctrl+5", is_open, main, MainTab::memory);
  table.choice("view.accuracy", "Accuracy", "Ctrl+Shift+A", is_open, main, MainTab::accuracy);
  table.choice("view.overview", "Overview", "Ctrl+Shift+V", is_open, main, MainTab::overview);
  table.group("View");
  add_lower("view.findings", "Findings", "Ctrl+6", LowerTab::findings);
  add_lower("view.changes", "Changes", "Ctrl+7", LowerTab::changes);
  add_lower("view.tensor", "Tensor", "Ctrl+8", LowerTab::tensor);
  add_lower("view.source", "Source", "Ctrl+U", LowerTab::source);
  add_lower("view.log", "Log", "Ctrl+9", LowerTab::log);
}

bool has_something_open(State state) {
  return state.activity || state.filling || state.banner || state.selection ||
         (state.subject && state.settings.shows_table);
}

Action closes_something(State state) {
  if (state.activity) return action::Cancel{};
  return action::Edit([](AppState& edited) {
    if (edited.filling) return edited.filling.reset();
    if (edited.banner) return edited.banner.reset();
    if (!std::exchange(edited.settings.shows_table, false)) edited.selection.reset();
  });
}

void add_panel_commands(Table& table) {
  const auto add_filling = [&](std::string id, std::string label, std::string shortcut, Test enabled, Panel panel) {
    const auto toggle = [panel](AppState& state) {
      state.filling = state.filling == panel ? std::nullopt : std::optional(panel);
    };
    table.add(std::move(id), std::move(label), std::move(shortcut), std::move(enabled), edits(toggle),
              [panel](State state) { return state.filling == panel; });
  };
  table.group("View/Panels");
  table.flag("panel.passes", "Passes", "Ctrl+B", has_trace,
             [](auto& state) -> auto& { return state.settings.shows_passes; });
  table.flag("panel.inspector", "Inspector", "Ctrl+I", is_open,
             [](auto& state) -> auto& { return state.settings.shows_inspector; });
  table.add("panel.lower", "Lower panel", "Ctrl+J", is_open, edits([](AppState& state) {
              state.is_lower_asked_for = state.settings.shows_lower = !state.shows(Panel::lower);
            }),
            [](State state) { return state.shows(Panel::lower); });
  table.flag("panel.table", "Node table under the graph", "N", is_open,
             [](auto& state) -> auto& { return state.settings.shows_table; });
  table.group("View/Panels");
  add_filling("fill.main", "Fill the window with the main panel", "F11", is_open, Panel::main);
  add_filling("fill.passes", "Fill it with the passes", "Ctrl+Shift+B", has_trace, Panel::passes);
  add_filling("fill.inspector", "Fill it with the inspector", "Ctrl+Shift+I", is_open, Panel::inspector);
  add_filling("fill.lower", "Fill it with the lower panel", "Ctrl+Shift+J", is_open, Panel::lower);
  table.group("View/Panels");
  table.add("panel.next", "Give the arrow keys to the next panel", "F7", is_open, cues(Cue::next_panel));
  table.add("panel.close", "Close what is open, or pause", "Escape", has_something_open, closes_something);
}

void add_sieve_commands(Table& table) {
  const auto sieve = [](auto& state) -> auto& { return state.query.sieve; };
  table.group("View/Nodes to list");
  table.choice("nodes.all", "All nodes", "", is_open, sieve, NodeSieve::all);
  table.choice("nodes.changed", "Changed", "", is_open, sieve, NodeSieve::changed);
  table.choice("nodes.val_differs", "val differs from spec", "", is_open, sieve, NodeSieve::val_differs);
  table.choice("nodes.layout_changed", "Layout changed", "", is_open, sieve, NodeSieve::layout_changed);
  table.choice("nodes.values_changed", "Values changed", "", has_trace, sieve, NodeSieve::values_changed);
  table.group("View/Nodes to list");
  table.flag("nodes.allocs", "Allocations too", "", is_open,
             [](auto& state) -> auto& { return state.query.shows_allocs; });
  table.flag("layouts.all", "In Layouts, the rows that never change too", "", is_open,
             [](auto& state) -> auto& { return state.shows_all_layouts; });
}

Effect scales_text(float step) {
  return edits([step](AppState& state) {
    state.settings.zoom = std::clamp(state.settings.zoom + step, Settings::least_zoom, Settings::most_zoom);
  });
}

void add_appearance_commands(Table& table) {
  table.group("View");
  table.flag("view.dark", "Dark theme", "Ctrl+T", always, [](auto& state) -> auto& { return state.settings.dark; });
  table.add("view.larger", "Larger text", "Ctrl+Equal", always, scales_text(0.1F));
  table.add("view.smaller", "Smaller text", "Ctrl+Minus", always, scales_text(-0.1F));
  table.add("view.reset", "Reset text size and panels", "Ctrl+0", always, edits([](AppState& state) {
              const Settings fresh;
              state.settings.zoom = fresh.zoom;
              state.settings.left_share = fresh.left_share;
              state.settings.right_share = fresh.right_share;
              state.settings.bottom_share = fresh.bottom_share;
              state.settings.dividers.clear();
              state.settings.shows_passes = state.settings.shows_inspector = state.settings.shows_lower = true;
              state.filling.reset();
            }));
}

void add_tensor_commands(Table& table) {
  const auto mode = [](auto& state) -> auto& { return state.tensor_look.mode; };
  table.group("View/Show a tensor as");
  table.choice("tensor.grid", "Grid", "", has_tensor, mode, TensorMode::grid);
  table.choice("tensor.heat_map", "Heat map", "", has_tensor, mode, TensorMode::heat_map);
  table.choice("tensor.image", "Image", "", has_tensor, mode, TensorMode::image);
  table.choice("tensor.layout", "Layout", "", has_tensor, mode, TensorMode::layout);
  table.group("View/Show a tensor as");
  table.flag("tensor.memory_order", "Walk the elements as they lie in memory", "", has_tensor,
             [](auto& state) -> auto& { return state.tensor_look.in_memory_order; });
  table.add(
      "tensor.worst", "Go to the worst element", "W", [](State state) { return state.tensor && state.tensor->worst; },
      edits([](AppState& state) {
        if (state.tensor && state.tensor->worst) state.tensor_look.element = *state.tensor->worst;
        state.cues.push_back(Cue::chosen_element);
      }));
}

}  // namespace

void add_view_commands(Table& table) {
  add_tab_commands(table);
  add_panel_commands(table);
  add_appearance_commands(table);
  add_sieve_commands(table);
  add_tensor_commands(table);
}

}  // namespace dimscope::commands
