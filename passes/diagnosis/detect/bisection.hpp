#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "passes/snapshots/callers_quantization.hpp"
#include "passes/snapshots/code_book.hpp"
#include "passes/snapshots/disagreement.hpp"
#include "passes/snapshots/evaluator.hpp"
#include "passes/snapshots/history.hpp"
#include "passes/snapshots/meanings.hpp"

namespace dimscope {

/// One set of inputs to hold a compile's checkpoints against each other on.
struct Trial {
  OptionalArrays inputs;
  bool is_invented = false;
  bool is_least = false;  ///< The example, cut down to its least sizes.
  /// The reference run of the emitted program, on the inputs as it takes them. Empty if there is no program.
  std::function<Evaluation(const OptionalArrays&)> run_program;
};

/// Something that computes the model's results: PyTorch, a run of snapshots that all compute alike, or the program.
struct Checkpoint {
  enum class Kind : std::uint8_t { pytorch, snapshots, program };

  Kind kind = Kind::snapshots;
  SnapshotId first;
  SnapshotId last;
  std::size_t output_count = 0;  ///< How many of the results are the user's outputs.
  /// The link before this checkpoint quantizes the model, which changes its results on purpose.
  bool follows_quantization = false;
};

/// Into Bisection::checkpoints.
using CheckpointId = TypedIndex<Checkpoint>;

/// Two checkpoints that disagree, with none between them that we can run.
struct ValueChange {
  CheckpointId from;
  CheckpointId to;
  Disagreement disagreement;
  Tolerance tolerance;
  /// No larger than what a quantized graph makes of a value that rounds to another level.
  bool may_be_rounding = false;
  bool is_only_of_dtype = false;  ///< The numbers are the same.
  /// A backend that disregards what was changed, such as one of two zero points, computes as before.
  bool is_absent_from_program = false;
};

/// Searches a lane for the places where its results change. Runs only the first and the last checkpoint if those agree.
class Bisection {
 public:
  Bisection(const History& history, const Trial& trial, EvaluationHooks hooks);

  /// In order, and without any change that a later pass undoes.
  [[nodiscard]] std::vector<ValueChange> changes();

  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const Meanings& meanings() const { return meanings_; }
  [[nodiscard]] const EvaluationHooks& hooks() const { return hooks_; }
  [[nodiscard]] const std::vector<Checkpoint>& checkpoints() const { return checkpoints_; }
  /// There must be one.
  [[nodiscard]] CheckpointId last_checkpoint() const { return CheckpointId(checkpoints_.size() - 1); }
  [[nodiscard]] const Evaluation& results(CheckpointId checkpoint);
  /// Runs one snapshot again, to look inside it. Its activations are its own: see CodeBook.
  Evaluation observe(SnapshotId at, EvaluationHooks hooks) const;

  /// Whether the checkpoint computes something else than the one before it on purpose.
  [[nodiscard]] bool starts_anew(CheckpointId checkpoint) const;
  /// The first checkpoint from `from` towards `to`, both included, that we can run.
  [[nodiscard]] std::optional<CheckpointId> runnable(CheckpointId from, CheckpointId to);

  /// The links from the first up to the second lie between graphs that we can run.
  [[nodiscard]] std::pair<LinkId, LinkId> compared_links();
  /// The link after which an operator rejects its arguments for good.
  [[nodiscard]] std::optional<LinkId> breaking_link();

 private:
  Evaluation run_snapshots(CheckpointId index);
  /// The first graph since the last checkpoint that starts anew.
  [[nodiscard]] CheckpointId first_graph_for(CheckpointId checkpoint) const;
  [[nodiscard]] bool can_compare(CheckpointId checkpoint);
  std::optional<ValueChange> change_in_program(CheckpointId from, CheckpointId last_graph, CheckpointId program,
                                               const Tolerance& tolerance);
  void add_snapshot(SnapshotId at, bool& is_quantized);
  std::vector<ValueChange> changes_within(CheckpointId first, CheckpointId last);
  std::vector<ValueChange> lasting_changes(CheckpointId from, CheckpointId to, const Tolerance& tolerance);
  bool program_takes_after(CheckpointId from, const ValueChange& change);
  std::optional<ValueChange> compare(CheckpointId from, CheckpointId to, Tolerance tolerance);
  void search(const ValueChange& change, const Tolerance& tolerance, std::vector<ValueChange>& found);

  const History& history_;
  Meanings meanings_;
  CallersQuantization caller_;
  const Trial& trial_;
  EvaluationHooks hooks_;
  std::vector<Checkpoint> checkpoints_;
  std::vector<std::optional<Evaluation>> results_;
  std::map<CheckpointId, CodeBook> code_books_;  ///< Of each first graph that is quantized.
  /// The first snapshot in which the graph itself must write to the buffers that it mutates.
  SnapshotId writes_back_from_;
};

}  // namespace dimscope
