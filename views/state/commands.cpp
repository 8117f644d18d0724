#include "views/state/commands.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "model/base/error.hpp"
#include "views/reports/report_text.hpp"
#include "views/state/command_table.hpp"
#include "views/state/marks.hpp"
#include "views/state/navigation.hpp"
#include "views/state/node_text.hpp"

namespace dimscope::commands {
namespace {

void add_file_commands(Table& table) {
  table.group("File");
  table.add("file.open", "Open…", "Ctrl+O", always, asks_for(FileUse::open));
  table.add("file.timings", "Add a device's timings…", "", has_program, asks_for(FileUse::timings));
  table.add("file.reload", "Reload", "Ctrl+R", is_open, does(action::Reload{}));
  table.flag("file.watch", "Reload when the file changes", "", always,
             [](auto& state) -> auto& { return state.settings.reload_on_change; });
  table.add("file.close", "Close", "Ctrl+W", is_open, does(action::Close{}));
  table.group("File");
  table.add("export.screen", "Export what is on screen…", "Ctrl+E", has_scene,
            edits([](AppState& state) { state.file_wanted = what_is_on_screen(state); }));
  table.add(
      "export.report", "Export the findings…", "", [](State state) { return state.diagnosis != nullptr; },
      asks_for(FileUse::report));
  table.add(
      "export.diff", "Export the changes…", "Ctrl+Shift+E",
      [](State state) { return state.scene && state.scene->diff; }, asks_for(FileUse::diff));
  table.add("export.svg", "Export the graph as SVG…", "", has_scene, asks_for(FileUse::svg));
  table.add("export.tensor", "Save the tensor as .npy…", "", has_tensor, asks_for(FileUse::tensor));
  table.group("File");
  table.add("repair.fix", "Fix the layout faults…", "", has_fault, asks_for(FileUse::fix));
  table.add("repair.reduce", "Reduce to the first fault…", "", has_fault, asks_for(FileUse::reduce));
  table.group("File");
  table.add("file.quit", "Quit", "Ctrl+Q", always, edits([](AppState& state) { state.quit = true; }));
}

void add_go_commands(Table& table) {
  table.group("Go");
  table.both_ways("pass", "pass", "P", adjacent_pass, go_to_step);
  table.both_ways("touch", "pass that touches this node", "T", adjacent_touch, go_to_step);
  table.both_ways("finding", "finding", "F8", adjacent_finding, show_finding);
  table.group("Go");
  for (const Direction direction : {Direction::back, Direction::forward}) {
    const bool is_back = direction == Direction::back;
    table.add(
        is_back ? "place.back" : "place.forward", is_back ? "Back to the last selection" : "Forward again",
        is_back ? "Alt+LeftArrow" : "Alt+RightArrow",
        [=](State state) { return adjacent_place(state, direction).has_value(); }, edits([=](AppState& state) {
          if (const auto index = adjacent_place(state, direction)) show_place(state, *index);
        }));
  }
  table.group("Go");
  table.add("search.nodes", "Search nodes", "Ctrl+F", is_open, edits([](AppState& state) {
              const bool shows_graph = state.main_tab == MainTab::graph || state.main_tab == MainTab::compare;
              if (shows_graph) state.settings.shows_table = true;
              if (!shows_graph) state.main_tab = MainTab::nodes;
              if (state.filling != Panel::main) state.filling.reset();
              state.cues.push_back(Cue::search);
            }));
  table.both_ways("match", "match", "F3", adjacent_match, show_row);
  table.add("search.passes", "Search passes", "Ctrl+Shift+F", has_trace, cues(Cue::search_passes));
  table.flag("pass.alike", "List alike partitions one by one", "", has_trace,
             [](auto& state) -> auto& { return state.pass_filter.shows_alike; });
  table.flag("pass.idle", "Show idle passes", "", has_trace,
             [](auto& state) -> auto& { return state.settings.show_idle_passes; });
  table.group("Go");
  table.add(
      "node.source", "Open the node's source line", "Ctrl+G",
      [](State state) { return has_selection(state) && state.selected().node->source.known(); },
      [](State state) { return action::OpenInEditor{state.selected().node->source}; });
  table.add("node.copy", "Copy the node as text", "Ctrl+C", has_selection,
            [](State state) { return action::Copy{node_as_text(*state.selected().node, *state.selected().graph)}; });
  table.add("finding.copy", "Copy the finding as text", "Ctrl+Shift+C", has_finding,
            [](State state) { return action::Copy{finding_text(*state.current_finding())}; });
}

void focus_on(AppState& state, std::vector<NodeId> nodes, int radius) {
  state.diagram.focus = std::move(nodes);
  state.diagram.focus_radius = radius;
  if (state.main_tab != MainTab::compare) state.main_tab = MainTab::graph;
  state.cues.push_back(Cue::zoom_to_fit);
}

void fold_to(AppState& state, int depth) {
  state.diagram.fold_depth = depth;
  state.diagram.unfolded.clear();
  state.diagram.folded.clear();
}

void add_graph_commands(Table& table) {
  table.group("Graph");
  table.add("graph.zoom_in", "Zoom in", "Equal", has_scene, cues(Cue::zoom_in));
  table.add("graph.zoom_out", "Zoom out", "Minus", has_scene, cues(Cue::zoom_out));
  table.add("graph.fit", "Zoom to fit", "0", has_scene, cues(Cue::zoom_to_fit));
  table.add("graph.reveal", "Scroll to the selection", "Period", has_selection, cues(Cue::reveal));
  table.group("Graph");
  table.add("focus.node", "Focus on the node's neighbours", "F", has_selection, edits([](AppState& state) {
              const Located selected = state.subject->follow(*state.selection, state.step_id);
              if (selected) focus_on(state, {selected.node->id}, 2);
            }));
  table.add("focus.finding", "Focus on the finding's path", "Shift+F", has_finding, edits([](AppState& state) {
              focus_on(state, path_at(*state.subject, *state.current_finding(), state.step_id), 1);
            }));
  table.add(
      "focus.clear", "Show the whole graph", "A", [](State state) { return !state.diagram.focus.empty(); },
      edits([](AppState& state) { state.diagram.focus.clear(); }));
}

void add_fold_commands(Table& table) {
  table.group("Graph");
  table.add(
      "fold.more", "Fold modules further", "LeftBracket",
      [](State state) { return state.scene && state.scene->module_depth > 0 && state.diagram.fold_depth != 1; },
      edits([](AppState& state) {
        const int depth = state.diagram.fold_depth;
        fold_to(state, depth == 0 ? state.scene->module_depth : depth - 1);
      }));
  table.add(
      "fold.less", "Unfold modules", "RightBracket",
      [](State state) { return state.scene && (state.diagram.fold_depth > 0 || !state.diagram.folded.empty()); },
      edits([](AppState& state) {
        const int depth = state.diagram.fold_depth;
        fold_to(state, depth == 0 || depth >= state.scene->module_depth ? 0 : depth + 1);
      }));
  table.add(
      "fold.module", "Fold the node's module", "M",
      [](State state) { return has_selection(state) && !state.selected().node->module.empty(); },
      edits([](AppState& state) {
        const std::string module = state.selected().node->module;
        state.diagram.unfolded.erase(module);
        state.diagram.folded.insert(module);
      }));
}

void add_overlay_commands(Table& table) {
  const auto overlay = [](auto& state) -> auto& { return state.overlay; };
  const Test has_run = [](State state) { return state.run != nullptr; };
  const Test has_times = [](State state) { return state.run || (state.subject && state.subject->has_device_times()); };
  table.group("Graph/Overlay");
  table.choice("overlay.none", "None", "", is_open, overlay, OverlayKind::none);
  table.choice("overlay.changes", "Changes", "", is_open, overlay, OverlayKind::changes);
  table.choice("overlay.error", "Error against PyTorch", "", has_run, overlay, OverlayKind::error);
  table.choice("overlay.time", "Time", "", has_times, overlay, OverlayKind::time);
  table.choice("overlay.bytes", "Bytes", "", is_open, overlay, OverlayKind::bytes);
  table.choice("overlay.partition", "Partition", "", is_open, overlay, OverlayKind::partition);
  table.choice("overlay.gain", "Gain in float", "", has_trace, overlay, OverlayKind::gain);
}

void add_compare_commands(Table& table) {
  table.group("Compare");
  table.add(
      "compare.pin", "Compare other steps with this one", "B",
      [](State state) { return has_trace(state) && state.variants.empty(); }, edits([](AppState& state) {
        state.baseline = Baseline{state.subject, state.step_id};
        state.main_tab = MainTab::compare;
      }));
  table.add(
      "compare.file", "Compare with a file…", "Ctrl+Shift+O",
      [](State state) { return is_open(state) && state.variants.empty(); }, asks_for(FileUse::compare));
  table.add(
      "compare.swap", "Swap the two files", "",
      [](State state) { return has_other_file(state) && state.variants.empty(); }, does(action::SwapSides{}));
  table.add(
      "compare.clear", "Stop comparing", "Shift+B", [](State state) { return state.baseline.has_value(); },
      [](State state) -> Action {
        if (!state.variants.empty()) return action::TryVariants{};
        return action::Edit([](AppState& edited) { edited.baseline.reset(); });
      });
}

std::vector<Command> make_commands() {
  Table table;
  add_file_commands(table);
  add_view_commands(table);
  add_go_commands(table);
  add_graph_commands(table);
  add_fold_commands(table);
  add_overlay_commands(table);
  add_compare_commands(table);
  add_run_commands(table);
  table.group("Help");
  table.add("help.palette", "All commands…", "Ctrl+P", always, cues(Cue::palette));
  table.add("help.keys", "Keys and symbols", "F1", always, cues(Cue::help));
  return std::move(table.commands);
}

}  // namespace
}  // namespace dimscope::commands

namespace dimscope {

std::span<const Command> all_commands() {
  static const std::vector<Command> table = commands::make_commands();
  return table;
}

const Command& command(std::string_view id) {
  const auto found = std::ranges::find(all_commands(), id, &Command::id);
  if (found == all_commands().end()) fail("there is no command {}", id);
  return *found;
}

bool invoke(const Command& command, const AppState& state, Actions& actions) {
  if (!command.enabled(state)) return false;
  actions.push(command.action(state));
  return true;
}

}  // namespace dimscope
