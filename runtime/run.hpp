#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "model/base/target.hpp"
#include "model/program/program.hpp"
#include "model/tensor/array.hpp"
#include "runtime/inputs.hpp"
#include "runtime/interpreter/fault.hpp"

namespace dimscope {

/// One value in both runs. Either is absent where that run has none: after a refusal, or past something unchecked.
struct ValuePair {
  /// The bytes that the real runtime holds, under the program's dim order. A number has rank 0.
  std::optional<Array> faithful;
  /// What PyTorch would compute.
  std::optional<Array> reference;
};

enum class InstructionStatus : std::uint8_t {
  not_run,
  ok,
  refused,
  wrong,      ///< Gave a wrong result from its own inputs.
  affected,   ///< Worked, on inputs that were already wrong.
  unchecked,  ///< We cannot run it, or lack its inputs.
};

struct InstructionRecord {
  InstructionStatus status = InstructionStatus::not_run;
  double largest_error = 0;  ///< Between the two runs' results. Of an `affected` one only with `measures_errors`.
  double seconds = 0;
};

struct RunOptions {
  Target target;
  /// Go on past a refusal with the reference values, in place of stopping where the real runtime does.
  bool past_refusals = false;
  /// Compare the two runs after every instruction, where otherwise only faults and outputs are compared.
  bool measures_errors = false;
  /// How many bytes of intermediates to keep for `value`. Others are computed again on demand.
  std::uint64_t keep_bytes = 0;
};

/// Called before each instruction, and within a long one, with its index and their number. Returning false pauses the
/// run before the next.
using RunProgress = std::function<bool(std::size_t instruction, std::size_t count)>;

/// A loaded method, run twice in step: as the target's runtime would, and as PyTorch would. Use it from one thread at a
/// time. The program must outlive it. A fault in the program or the inputs is a fault; only our own limits throw.
///
///   Run run(program, method, {.target = target});
///   run.start(inputs);
///   run.finish();
///   report(run.diagnosis(), run.outputs());
class Run {
 public:
  enum class State : std::uint8_t {
    idle,      ///< Before the first `start`.
    paused,    ///< Before instruction `position()`.
    refused,   ///< The real runtime stops at `position()`, or did not load the method or take the inputs.
    finished,  ///< The outputs are ready.
  };

  Run(const Program& program, const Method& method, const RunOptions& options);
  Run(Run&&) noexcept;
  Run& operator=(Run&&) noexcept;
  ~Run();

  /// Begins a call. Mutable buffers keep what earlier calls left in them, and earlier calls' faults stay.
  void start(const Inputs& inputs);

  // Each does nothing unless the state is `paused`.
  void step();
  /// Until `instruction` is next, or the run ends.
  void run_to(std::size_t instruction, const RunProgress& progress = {});
  void finish(const RunProgress& progress = {});

  /// Whether there is an instruction to go past: not after a refusal to load or to take the inputs.
  [[nodiscard]] bool can_go_on() const;
  /// Gives the refused instruction its reference results, and pauses after it.
  void go_on();

  [[nodiscard]] State state() const;
  [[nodiscard]] std::size_t position() const;
  /// Of this call's work, from 0 to 1.
  [[nodiscard]] double share_done() const;
  /// One for each instruction, in this call.
  [[nodiscard]] const std::vector<InstructionRecord>& records() const;

  /// What has been found so far, sorted, with the fields that `check_method` fills. Once the run has finished, a wrong
  /// value that reached no output is only a warning.
  [[nodiscard]] Prediction prediction() const;

  /// One for each of the method's outputs, mutated inputs first. Empty until the run has finished. After going past a
  /// refusal there are only reference values.
  [[nodiscard]] std::vector<ValuePair> outputs() const;

  /// A value as it was last written in this call, even if its memory has been reused since; empty if it has not been
  /// written yet. May run the method again up to that point, which `progress` can cancel.
  [[nodiscard]] ValuePair value(ValueIndex index, const RunProgress& progress = {});

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

/// The outputs of a method that has no inputs and no instructions, such as an LLM's get_max_seq_len.
std::optional<std::vector<Array>> constant_outputs(const Program& program, const Method& method);

}  // namespace dimscope
