#include <fmt/ranges.h>

#include "passes/diagnosis/wording/accuracy_words.hpp"
#include "views/state/command_table.hpp"

namespace dimscope::commands {
namespace {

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

void add_move_commands(Table& table) {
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
      "run.cancel", "Pause or cancel", "", [](State state) { return state.activity.has_value(); },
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
  table.choice("kernels.wheel", "As in PyPI's runtime: optimized where there is one", "", is_open, kernels,
               KernelLibrary::wheel);
  table.choice("kernels.portable", "Portable only", "", is_open, kernels, KernelLibrary::portable);
  const auto rule = [](auto& state) -> auto& { return state.target.rule; };
  table.group("Run/Layout rule");
  table.choice("rule.label", "Equal dim orders, as every release wants", "", is_open, rule, LayoutRule::label);
  table.choice("rule.stride", "What if equal strides passed", "", is_open, rule, LayoutRule::stride);
  table.choice("rule.size1", "What if size-1 dims were ignored", "", is_open, rule, LayoutRule::size1);
}

}  // namespace

void add_run_commands(Table& table) {
  add_move_commands(table);
  add_breakpoint_commands(table);
  add_input_commands(table);
  add_target_commands(table);
  add_accuracy_commands(table);
}

}  // namespace dimscope::commands
