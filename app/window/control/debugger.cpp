#include "app/window/control/debugger.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "app/window/control/chosen_inputs.hpp"
#include "passes/diagnose.hpp"
#include "runtime/tensor/tensor.hpp"
#include "views/state/marks.hpp"

namespace dimscope {
namespace {

constexpr std::uint64_t kept_bytes = 256 << 20;

bool has_nan(const std::optional<Array>& array) {
  if (!array || !is_floating(array->dtype)) return false;
  const Tensor values = contiguous(to_tensor(*array), DType::float32);
  return std::ranges::any_of(std::span(values.as<float>(), values.numel()),
                             [](float value) { return std::isnan(value); });
}

std::string ending_of(const Prediction& found) {
  switch (found.verdict) {
    case Verdict::ok:
      return "Finished: both runs agree";
    case Verdict::wrong:
      return "Finished with wrong values";
    case Verdict::unknown:
      return "Finished, with parts unchecked";
    default:
      return "Finished, past a refusal";
  }
}

}  // namespace

Debugger::Debugger(SubjectPtr subject, const Target& target, InputChoice inputs)
    : subject_(std::move(subject)), target_(target), choice_(std::move(inputs)) {}

Debugger::Outcome Debugger::move(const action::Move& move, const Breakpoints& breakpoints,
                                 const Worker::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  if (subject_->method == nullptr) {
    const RunRequest request{.progress = progress};
    const MethodChoice methods = MethodChoice::all_from(subject_->method_name);
    auto diagnosis = seen_from(*subject_, run_document(*subject_->document, methods, target_, request).diagnosis);
    return {std::make_shared<RunView>(RunView{.state = Run::State::finished, .summary = "Evaluated the graphs"}),
            diagnosis};
  }

  using Kind = action::Move::Kind;
  culprit_.reset();
  reason_.clear();
  const bool has_ended = run_ && run_->state() != Run::State::paused;
  const bool is_past_goal = run_ && move.kind == Kind::run_to && (has_ended || run_->position() > move.instruction);
  const bool starts = !run_ || is_past_goal || (move.kind == Kind::run && has_ended);
  if (starts) restart();

  if (move.kind == Kind::step_back) {
    step_back(progress.stop);
  } else if (move.kind == Kind::step) {
    if (run_->state() == Run::State::paused) take_step();
  } else if (move.kind == Kind::run_to) {
    if (run_->position() != move.instruction) proceed({}, move.instruction, progress);
  } else if (starts && run_->state() == Run::State::paused && breakpoints.before(*subject_->method, 0)) {
    reason_ = "breakpoint";
  } else {
    if (move.kind == Kind::go_on && run_->can_go_on()) take_step();
    proceed(breakpoints, std::nullopt, progress);
  }
  Prediction found = run_->prediction();
  RunViewPtr shown = view(found);
  return {std::move(shown), explain(std::move(found), progress)};
}

ValuePair Debugger::value(ValueIndex index, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  if (!run_) return {};
  return run_->value(index, [&](std::size_t, std::size_t) { return !stop.stop_requested(); });
}

void Debugger::restart() {
  if (!inputs_) inputs_ = inputs_for(*subject_, choice_, target_);
  run_.emplace(*subject_->document->program, *subject_->method,
               RunOptions{.target = target_, .measures_errors = true, .keep_bytes = kept_bytes});
  run_->start(*inputs_);
  steps_taken_ = 0;
  saw_mismatch_ = saw_nan_ = false;
}

/// Going past a refusal counts as a step, so that a count of steps names a point of the run.
void Debugger::take_step() {
  if (run_->state() == Run::State::refused) {
    run_->go_on();
  } else {
    run_->step();
  }
  ++steps_taken_;
}

/// A run is deterministic, so the way back is to run again.
void Debugger::step_back(const std::stop_token& stop) {
  const std::size_t goal = std::max<std::size_t>(steps_taken_, 1) - 1;
  restart();
  while (steps_taken_ < goal && !stop.stop_requested()) take_step();
}

void Debugger::proceed(const Breakpoints& breakpoints, std::optional<std::size_t> goal,
                       const Worker::Progress& progress) {
  const Method& method = *subject_->method;
  while (run_->state() == Run::State::paused && reason_.empty() && !progress.stop.stop_requested()) {
    const std::size_t instruction = run_->position();
    progress.share = static_cast<float>(instruction) / static_cast<float>(method.instructions.size() + 1);
    take_step();
    reason_ = break_after(instruction, breakpoints);
    if (!reason_.empty()) culprit_ = instruction;
    if (run_->state() != Run::State::paused || run_->position() == goal) return;
    if (reason_.empty() && breakpoints.before(method, run_->position())) reason_ = "breakpoint";
  }
}

std::string Debugger::break_after(std::size_t instruction, const Breakpoints& breakpoints) {
  if (instruction >= run_->records().size() || run_->state() == Run::State::refused) return "";
  if (run_->records()[instruction].status == InstructionStatus::wrong && !std::exchange(saw_mismatch_, true) &&
      breakpoints.on_mismatch) {
    return "the first mismatch";
  }
  if (!breakpoints.on_nan || saw_nan_) return "";
  saw_nan_ = std::ranges::any_of(subject_->flow.access[instruction].writes,
                                 [&](ValueIndex written) { return has_nan(run_->value(written).faithful); });
  return saw_nan_ ? "the first NaN" : "";
}

RunViewPtr Debugger::view(const Prediction& found) const {
  auto view = std::make_shared<RunView>(
      RunView{run_->state(), run_->position(), steps_taken_, run_->can_go_on(), run_->records()});
  if (culprit_) {
    view->stopped_at = culprit_;
    view->summary = fmt::format("Stopped after instruction {}: {}", *culprit_, reason_);
  } else if (view->state == Run::State::paused) {
    view->stopped_at = view->position;
    view->summary =
        fmt::format("Paused before instruction {}{}{}", view->position, reason_.empty() ? "" : ": ", reason_);
  } else if (view->state == Run::State::finished) {
    const auto wrong = std::ranges::find(view->records, InstructionStatus::wrong, &InstructionRecord::status);
    if (found.verdict == Verdict::wrong && wrong != view->records.end()) {
      view->stopped_at = wrong - view->records.begin();
    }
    view->summary = ending_of(found);
  } else if (view->can_go_on) {
    view->stopped_at = view->position;
    view->summary = fmt::format("Refused at instruction {}", view->position);
  } else {
    view->summary = "Refused before the first instruction";
  }
  return view;
}

DiagnosisPtr Debugger::explain(Prediction found, const Worker::Progress& progress) {
  const Document& document = *subject_->document;
  const bool has_ended = run_->state() != Run::State::paused;
  if (!has_ended && !found.has_error()) return nullptr;
  const InputKind own_kind = inputs_->are_invented ? InputKind::made_up : InputKind::stored;
  const SteppedRun run{subject_->method_name, *inputs_,
                       choice_.source == InputSource::file ? InputKind::given : own_kind, std::move(found)};
  if (has_ended) return seen_from(*subject_, explain_finished_run(document, target_, run, progress));
  if (std::exchange(explained_count_, run.prediction.faults.size()) != run.prediction.faults.size()) {
    explained_ = seen_from(*subject_, explain_run(document, target_, run));
  }
  return explained_;
}

}  // namespace dimscope
