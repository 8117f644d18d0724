#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "passes/snapshots/disagreement.hpp"
#include "passes/snapshots/evaluator.hpp"
#include "passes/snapshots/history.hpp"

namespace dimscope {

/// One set of inputs to hold a compile's checkpoints against each other on.
struct Trial {
  OptionalArrays inputs;
  bool is_invented = false;
  bool is_least = false;  ///< The example, cut down to its least sizes.
  /// The reference run of the emitted program on these inputs. Empty if there is no program.
  std::function<Evaluation()> run_program;
};

/// Something that computes the model's results: PyTorch, a run of snapshots that all compute alike, or the program.
struct Checkpoint {
  enum class Kind : std::uint8_t { pytorch, snapshots, program };

  Kind kind = Kind::snapshots;
  std::size_t first_state = 0;
  std::size_t last_state = 0;
  std::size_t output_count = 0;  ///< How many of the results are the user's outputs.
  /// The link before this checkpoint quantizes the model, which changes its results on purpose.
  bool follows_quantization = false;
};

/// Two checkpoints that disagree, with none between them that we can run.
struct ValueChange {
  std::size_t from = 0;
  std::size_t to = 0;
  Disagreement disagreement;
  Tolerance tolerance;
  /// No larger than what a quantized graph makes of a value that rounds to another level.
  bool may_be_rounding = false;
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
  [[nodiscard]] const EvaluationHooks& hooks() const { return hooks_; }
  [[nodiscard]] const std::vector<Checkpoint>& checkpoints() const { return checkpoints_; }
  [[nodiscard]] const Evaluation& results(std::size_t checkpoint);
  /// Runs one state again, to look inside it.
  void observe(std::size_t state, EvaluationHooks hooks) const;

  /// Whether the checkpoint computes something else than the one before it on purpose.
  [[nodiscard]] bool starts_anew(std::size_t checkpoint) const;
  /// The first checkpoint from `from` towards `to`, both included, that we can run.
  [[nodiscard]] std::optional<std::size_t> runnable(std::size_t from, std::size_t to);

 private:
  void add_state(std::size_t state, bool& is_quantized);
  std::vector<ValueChange> changes_within(std::size_t first, std::size_t last);
  std::vector<ValueChange> lasting_changes(std::size_t from, std::size_t to, const Tolerance& tolerance);
  bool program_takes_after(std::size_t from, const ValueChange& change);
  std::optional<ValueChange> compare(std::size_t from, std::size_t to, Tolerance tolerance);
  void search(const ValueChange& change, const Tolerance& tolerance, std::vector<ValueChange>& found);

  const History& history_;
  const Trial& trial_;
  EvaluationHooks hooks_;
  std::vector<Checkpoint> checkpoints_;
  std::vector<std::optional<Evaluation>> results_;
  /// The first state in which the graph itself must write to the buffers that it mutates.
  std::size_t writes_back_from_;
};

/// Whether one of the user's passes changes the lane's operators, arguments or weights.
bool users_pass_edits(const History& history);

/// Whether two snapshots have the same operators, arguments and weights.
bool compute_alike(const Graph& a, const Graph& b);

}  // namespace dimscope
