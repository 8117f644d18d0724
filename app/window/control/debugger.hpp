#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>

#include "app/window/control/worker.hpp"
#include "views/state/actions.hpp"

namespace dimscope {

/// A run with breakpoints and a way back. Its functions are slow, and may be called from any worker.
class Debugger {
 public:
  struct Outcome {
    RunViewPtr view;
    DiagnosisPtr diagnosis;  ///< Null while the run has nothing to add to the static check.
  };

  Debugger(SubjectPtr subject, const Target& target, InputChoice inputs);

  Outcome move(const action::Move& move, const Breakpoints& breakpoints, const Worker::Progress& progress);
  ValuePair value(ValueIndex index, const std::stop_token& stop);

 private:
  void restart();
  void take_step();
  void step_back(const std::stop_token& stop);
  /// Runs until something stops it, and notes what did.
  void proceed(const Breakpoints& breakpoints, std::optional<std::size_t> goal, const Worker::Progress& progress);
  /// Why to pause after the instruction that has just run; empty if there is no reason.
  std::string break_after(std::size_t instruction, const Breakpoints& breakpoints);
  [[nodiscard]] RunViewPtr view(const Prediction& found) const;
  DiagnosisPtr explain(Prediction found, const Worker::Progress& progress);

  SubjectPtr subject_;
  Target target_;
  InputChoice choice_;

  std::mutex mutex_;
  std::optional<Inputs> inputs_;
  std::optional<Run> run_;
  std::size_t steps_taken_ = 0;
  bool saw_mismatch_ = false;
  bool saw_nan_ = false;
  std::optional<std::size_t> culprit_;  ///< The instruction behind the position, if that is why we paused.
  std::string reason_;
  std::size_t explained_count_ = 0;
  DiagnosisPtr explained_;
};

}  // namespace dimscope
