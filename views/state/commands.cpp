#include "views/state/commands.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "model/base/error.hpp"
#include "passes/diagnosis/wording/accuracy_words.hpp"
#include "views/reports/report_text.hpp"
#include "views/state/marks.hpp"
#include "views/state/navigation.hpp"
#include "views/state/node_text.hpp"

namespace dimscope {
namespace {

using State = const AppState&;
using Test = Command::Test;
using Effect = std::function<Action(State)>;
using MoveKind = action::Move::Kind;

bool always(State) { return true; }
bool is_open(State state) { return state.subject != nullptr; }
bool has_scene(State state) { return state.scene != nullptr; }
bool has_program(State state) { return state.has_program(); }
bool has_trace(State state) { return state.subject && state.subject->document->trace; }
bool has_selection(State state) { return static_cast<bool>(state.selected()); }
bool has_instruction(State state) { return state.selected_instruction().has_value(); }
bool has_finding(State state) { return state.current_finding() != nullptr; }
bool has_tensor(State state) { return state.tensor && !state.tensor->panes.empty(); }
bool has_other_file(State state) { return state.baseline && state.baseline->subject != state.subject; }
bool has_fault(State state) { return state.has_program() && state.diagnosis && state.diagnosis->has_error(); }

Effect does(Action action) {
  return [action = std::move(action)](State) { return action; };
}
Effect edits(action::Edit edit) { return does(std::move(edit)); }
Effect cues(Cue cue) {
  return edits([cue](AppState& state) { state.cues.push_back(cue); });
}
Effect asks_for(FileUse use) {
  return edits([use](AppState& state) { state.file_wanted = use; });
}

template <class Set, class Item>
void toggle_member(Set& set, const Item& item) {
  if (!set.insert(item).second) set.erase(item);
}

class Table {
 public:
  /// Commands from here on go into this menu, below a separator.
  void group(std::string menu) {
    menu_ = std::move(menu);
    starts_group_ = true;
  }

  void add(std::string id, std::string label, std::string shortcut, Test enabled, Effect effect, Test checked = {}) {
    commands.push_back({std::move(id), menu_, std::move(label), std::move(shortcut), std::move(enabled),
                        std::move(effect), std::move(checked), std::exchange(starts_group_, false)});
  }

  /// `field` gives a reference to a part of the state, const or not.
  template <class Field, class Value>
  void choice(std::string id, std::string label, std::string shortcut, Test enabled, Field field, Value value) {
    add(std::move(id), std::move(label), std::move(shortcut), std::move(enabled),
        edits([=](AppState& state) { field(state) = value; }), [=](State state) { return field(state) == value; });
  }

  template <class Field>
  void flag(std::string id, std::string label, std::string shortcut, Test enabled, Field field) {
    add(std::move(id), std::move(label), std::move(shortcut), std::move(enabled),
        edits([=](AppState& state) { field(state) = !field(state); }), [=](State state) { return field(state); });
  }

  /// "Next" on `key` and "Previous" on Shift with it, for whatever `find` finds and `show` shows.
  template <class Find, class Show>
  void both_ways(const std::string& id, const std::string& noun, const std::string& key, Find find, Show show) {
    for (const Direction direction : {Direction::forward, Direction::back}) {
      const bool next = direction == Direction::forward;
      add(
          id + (next ? ".next" : ".previous"), (next ? "Next " : "Previous ") + noun, next ? key : "Shift+" + key,
          [=](State state) { return find(state, direction).has_value(); }, edits([=](AppState& state) {
            if (const auto found = find(state, direction)) show(state, *found);
          }));
    }
  }

  std::vector<Command> commands;

 private:
  std::string menu_;
  bool starts_group_ = false;
};

void add_file_commands(Table& table) {
  table.group("File");
  table.add("file.open", "Open…", "Ctrl+O", always, asks_for(FileUse::open));
  table.add("file.timings", "Add a device's timings…", "", has_program, asks_for(FileUse::timings));
  table.add("file.reload", "Reload", "Ctrl+R", is_open, does(action::Reload{}));
  table.flag("file.watch", "Reload when the file changes", "", always,
             [](auto& state) -> auto& { return state.settings.reload_on_change; });
  table.add("file.close", "Close", "Ctrl+W", is_open, does(action::Close{}));
  table.group("File");
  table.add(
      "export.report", "Export the findings…", "Ctrl+E", [](State state) { return state.diagnosis != nullptr; },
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

void add_tab_commands(Table& table) {
  const auto main = [](auto& state) -> auto& { return state.main_tab; };
  const auto lower = [](auto& state) -> auto& { return state.lower_tab; };
  table.group("View");
  table.choice("view.graph", "Graph", "Ctrl+1", is_open, main, MainTab::graph);
  table.choice("view.compare", "Before and after", "Ctrl+2", is_open, main, MainTab::compare);
  table.choice("view.nodes", "Nodes", "Ctrl+3", is_open, main, MainTab::nodes);
  table.choice("view.program", "Program", "Ctrl+4", is_open, main, MainTab::program);
  table.choice("view.memory", "Memory", "Ctrl+5", is_open, main, MainTab::memory);
  table.choice("view.accuracy", "Accuracy", "Ctrl+Shift+A", is_open, main, MainTab::accuracy);
  table.group("View");
  table.choice("view.findings", "Findings", "Ctrl+6", is_open, lower, LowerTab::findings);
  table.choice("view.changes", "Changes", "Ctrl+7", is_open, lower, LowerTab::changes);
  table.choice("view.tensor", "Tensor", "Ctrl+8", is_open, lower, LowerTab::tensor);
  table.choice("view.log", "Log", "Ctrl+9", is_open, lower, LowerTab::log);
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

void add_go_commands(Table& table) {
  table.group("Go");
  table.both_ways("pass", "pass", "P", adjacent_pass, go_to_step);
  table.both_ways("touch", "pass that touches this node", "T", adjacent_touch, go_to_step);
  table.both_ways("finding", "finding", "F8", adjacent_finding, show_finding);
  table.group("Go");
  table.add("search.nodes", "Search nodes", "Ctrl+F", is_open, edits([](AppState& state) {
              state.main_tab = MainTab::nodes;
              state.cues.push_back(Cue::search);
            }));
  table.both_ways("match", "match", "F3", adjacent_match, show_node);
  table.add("search.passes", "Search passes", "Ctrl+Shift+F", has_trace, cues(Cue::search_passes));
  table.flag("pass.idle", "Show idle passes", "", has_trace,
             [](auto& state) -> auto& { return state.settings.show_idle_passes; });
  table.group("Go");
  table.add(
      "node.source", "Open the node's source line", "Ctrl+G",
      [](State state) { return has_selection(state) && state.selected_with_source()->source.known(); },
      [](State state) { return action::OpenInEditor{state.selected_with_source()->source}; });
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
  table.choice("overlay.error", "Error against the reference", "", has_run, overlay, OverlayKind::error);
  table.choice("overlay.time", "Time", "", has_times, overlay, OverlayKind::time);
  table.choice("overlay.bytes", "Bytes", "", is_open, overlay, OverlayKind::bytes);
  table.choice("overlay.partition", "Partition", "", is_open, overlay, OverlayKind::partition);
  table.choice("overlay.gain", "Gain in float", "", has_trace, overlay, OverlayKind::gain);
}

const FloatPlan* suggested_plan(State state) {
  const bool has_plan = state.accuracy && state.accuracy->accuracy && state.accuracy->accuracy->plan;
  return has_plan ? &*state.accuracy->accuracy->plan : nullptr;
}

/// For the ticked modules, else for the suggested ones.
std::string python_to_copy(State state) {
  const FloatPlan* plan = state.in_float.empty() ? suggested_plan(state) : nullptr;
  if (state.float_trial) plan = &state.float_trial->plan;
  return plan == nullptr ? "" : fmt::format("{}", fmt::join(python_for(*plan), "\n"));
}

void add_accuracy_commands(Table& table) {
  table.group("Run/Keep in float");
  table.add(
      "accuracy.suggest", "The suggested modules", "",
      [](State state) { return suggested_plan(state) != nullptr && !suggested_plan(state)->modules.empty(); },
      edits([](AppState& state) { state.in_float = {std::from_range, suggested_plan(state)->modules}; }));
  table.add(
      "accuracy.clear", "Nothing", "", [](State state) { return !state.in_float.empty(); },
      edits([](AppState& state) { state.in_float.clear(); }));
  table.add(
      "accuracy.copy", "Copy the choice as Python", "", [](State state) { return !python_to_copy(state).empty(); },
      [](State state) { return action::Copy{python_to_copy(state)}; });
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

void add_run_commands(Table& table) {
  const auto moves = [](MoveKind kind) { return does(action::Move{kind}); };
  const Test can_step = [](State state) {
    return state.has_program() && (!state.run || state.run->state == Run::State::paused);
  };
  table.group("Run");
  table.add("run.run", "Run", "F5", [](State state) { return is_open(state) && !state.running; }, moves(MoveKind::run));
  table.add("run.step", "Step", "F10", can_step, moves(MoveKind::step));
  table.add(
      "run.back", "Step back", "Shift+F10", [](State state) { return state.run && state.run->steps_taken > 0; },
      moves(MoveKind::step_back));
  table.add("run.to", "Run to the selected node", "Ctrl+F10", has_instruction,
            [](State state) { return action::Move{MoveKind::run_to, *state.selected_instruction()}; });
  table.add(
      "run.go_on", "Go on past the refusal", "F6", [](State state) { return state.run && state.run->can_go_on; },
      moves(MoveKind::go_on));
  table.add(
      "run.cancel", "Pause or cancel", "Escape", [](State state) { return state.activity.has_value(); },
      does(action::Cancel{}));
  table.add(
      "run.end", "End the run", "Shift+F5", [](State state) { return state.run || state.running; },
      does(action::EndRun{}));
}

void add_breakpoint_commands(Table& table) {
  table.group("Run");
  table.add("break.instruction", "Break at this instruction", "F9", has_instruction, edits([](AppState& state) {
              toggle_member(state.breakpoints.instructions, *state.selected_instruction());
            }),
            [](State state) {
              return has_instruction(state) && state.breakpoints.instructions.contains(*state.selected_instruction());
            });
  const auto selected_operator = [](State state) {
    return std::string(state.subject->method->label_of(*state.selected_instruction()));
  };
  table.add("break.operator", "Break at every use of this operator", "Shift+F9", has_instruction,
            edits([=](AppState& state) { toggle_member(state.breakpoints.operators, selected_operator(state)); }),
            [=](State state) {
              return has_instruction(state) && state.breakpoints.operators.contains(selected_operator(state));
            });
  table.flag("break.mismatch", "Break at the first mismatch", "", has_program,
             [](auto& state) -> auto& { return state.breakpoints.on_mismatch; });
  table.flag("break.nan", "Break at the first NaN", "", has_program,
             [](auto& state) -> auto& { return state.breakpoints.on_nan; });
  table.add(
      "break.clear", "Clear all breakpoints", "", [](State state) { return state.breakpoints != Breakpoints{}; },
      edits([](AppState& state) { state.breakpoints = {}; }));
}

void add_input_commands(Table& table) {
  const auto source = [](auto& state) -> auto& { return state.inputs.source; };
  const auto order = [](auto& state) -> auto& { return state.inputs.order; };
  table.group("Run/Inputs");
  table.choice("inputs.own", "The file's own, else random", "", has_program, source, InputSource::own);
  table.choice("inputs.random", "Random", "", has_program, source, InputSource::random);
  table.choice("inputs.ramp", "Ramp: 0, 1, 2 and so on", "", has_program, source, InputSource::ramp);
  table.add("inputs.file", "From a .npz or .npy…", "", has_program, asks_for(FileUse::inputs),
            [](State state) { return state.inputs.source == InputSource::file; });
  table.group("Run/Inputs");
  table.choice("inputs.as_exported", "Laid out as exported", "", has_program, order, InputOrder::as_exported);
  table.choice("inputs.contiguous", "Laid out contiguous", "", has_program, order, InputOrder::contiguous);
  table.choice("inputs.channels_last", "Laid out channels-last", "", has_program, order, InputOrder::channels_last);
}

void add_target_commands(Table& table) {
  table.group("Run/Release");
  for (const Release release : known_releases()) {
    const std::string version = to_string(release);
    table.choice(
        "release." + version, "ExecuTorch " + version, "", is_open,
        [](auto& state) -> auto& { return state.target.release; }, release);
  }
  const auto kernels = [](auto& state) -> auto& { return state.target.kernels; };
  table.group("Run/Kernels");
  table.choice("kernels.wheel", "wheel: optimized where there is one", "", is_open, kernels, KernelLibrary::wheel);
  table.choice("kernels.portable", "portable only", "", is_open, kernels, KernelLibrary::portable);
  const auto rule = [](auto& state) -> auto& { return state.target.rule; };
  table.group("Run/Rule");
  table.choice("rule.label", "label: as every release does", "", is_open, rule, LayoutRule::label);
  table.choice("rule.stride", "stride: what if equal strides passed", "", is_open, rule, LayoutRule::stride);
  table.choice("rule.size1", "size1: what if size-1 dims were ignored", "", is_open, rule, LayoutRule::size1);
}

std::vector<Command> make_commands() {
  Table table;
  add_file_commands(table);
  add_tab_commands(table);
  add_appearance_commands(table);
  add_tensor_commands(table);
  add_go_commands(table);
  add_graph_commands(table);
  add_fold_commands(table);
  add_overlay_commands(table);
  add_compare_commands(table);
  add_run_commands(table);
  add_breakpoint_commands(table);
  add_input_commands(table);
  add_target_commands(table);
  add_accuracy_commands(table);
  table.group("Help");
  table.add("help.palette", "All commands…", "Ctrl+P", always, cues(Cue::palette));
  table.add("help.keys", "Keys and symbols", "F1", always, cues(Cue::help));
  return std::move(table.commands);
}

}  // namespace

std::span<const Command> all_commands() {
  static const std::vector<Command> commands = make_commands();
  return commands;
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
