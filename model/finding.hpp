#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/graph.hpp"
#include "model/graph/source.hpp"
#include "model/trace/ids.hpp"

namespace dimscope {

enum class FindingKind : std::uint8_t {
  spec_differs_from_val,
  missing_val,
  missing_spec,
  layout_changed,
  value_changed,
  pass_failed,
  stale_val,
  kernel_refuses,
  missing_kernel,
  silently_wrong,
  memory_overlap,
  input_layout,
  unwritten_read,
  non_finite,
  unchecked,
  input_refused,       ///< An input of the wrong count, dtype or shape.
  load_refused,        ///< The runtime does not load the method.
  input_not_exported,  ///< An input that the runtime takes, though the export rules it out.
  state_not_shared,
  training_mode,
  prediction_overruled,
  accuracy_lost,
};

/// Worst first. An error means that the compile or the run fails, or that a result is wrong.
enum class Severity : std::uint8_t { error, warning, note };

enum class Verdict : std::uint8_t { ok, error, abort, wrong, unknown };

/// What goes unchecked where that is no backend, operator or release. The user allows each by its name.
namespace unchecked {
inline constexpr std::string_view weights = "weights";
inline constexpr std::string_view inputs = "inputs";
inline constexpr std::string_view randomness = "randomness";
inline constexpr std::string_view passes = "passes";
inline constexpr std::string_view script = "script";
inline constexpr std::string_view accuracy = "accuracy";
inline constexpr std::string_view etdump = "etdump";
}  // namespace unchecked

/// One row of a finding's table of operands.
struct Operand {
  std::string name;  ///< "self", "tensors[1]", "out".
  DType dtype = DType::float32;
  Dims sizes;
  DimOrder dim_order;
  bool at_fault = false;
  std::string remark;                 ///< Printed after an arrow: "differs", "read as if contiguous".
  std::optional<std::int32_t> value;  ///< Its index among the method's values.
  std::optional<NodeId> node;         ///< The node that produces it, in the finding's graph.
};

/// What was seen, with no word on why. Every text is plain, and for people alone; any may be empty but the message.
struct Observation {
  FindingKind kind = FindingKind::unchecked;
  Severity severity = Severity::warning;
  std::string message;  ///< One line: what happens.
  std::vector<Operand> operands;
  std::string rule;                       ///< The rule or assumption that is broken.
  std::vector<std::string> consequences;  ///< What follows from the same cause.
  std::string unchecked;  ///< For that kind: the backend, the operator, the release or one of `unchecked::`.

  std::string method;
  std::optional<std::int32_t> instruction;
  std::string op;
  std::optional<int> error_code;
  std::string node;
  SourceLine source;
};

Observation left_unchecked(std::string_view name, std::string message);

/// Why a fault came about. docs/findings.md describes each.
enum class CauseKind : std::uint8_t {
  inputs_outside_export,
  size_frozen,
  input_values,
  input_sizes,
  broke_the_graph,
  left_bad_meta,
  believed_bad_meta,
  memory_plan,
  layout_from_pass,
  layout_from_model,
  made_the_call,
  changed_operand,
  changed_signature,
  left_behind,
  raised,
  changed_values,
  froze_randomness,
  exporter,
  relabelled_weight,
  ran_on_specs,
  misled_backend,
  serializer,
  backend,
  emitter,
  as_written,
  quantization,
  half_precision,
};

/// One root cause in the user's graph or program.
struct Finding : Observation {
  std::optional<CauseKind> cause_kind;  ///< Absent where there is no culprit to look for, as in a note.
  std::string cause;                    ///< Where it began.
  std::string next;                     ///< What to do about it.
  std::string exception;                ///< All that it says, if one stopped the compile.
  bool is_for_fix = false;  ///< It is of a kind that `fix` mends: a layout, the memory plan or how a weight is stored.

  std::string pass;  ///< The innermost call to blame.
  SourceLine pass_source;
  /// Where the evidence gives only a range of passes. `pass` is then the step that holds them all, if there is one.
  std::vector<std::string> suspects;
  std::optional<StepId> step;     ///< The snapshot to show, which is the blamed pass's if any.
  std::optional<NodeId> node_id;  ///< In that snapshot; without a step, in the method's ProgramGraph.
  std::vector<NodeId> path;       ///< From the cause to the symptom.
};

/// What a run's values were held against, from the least telling to the most.
enum class Yardstick : std::uint8_t { none, reference_run, exported_graph, pytorch };

enum class InputKind : std::uint8_t { made_up, stored, given };

/// How far a diagnosis reaches. Its `unchecked` findings say what else it leaves out.
struct Coverage {
  Yardstick yardstick = Yardstick::none;
  InputKind inputs = InputKind::made_up;
  std::size_t passes = 0;                     ///< That changed a graph.
  std::vector<std::string> unchecked_passes;  ///< Those of them across which no values were compared.
  /// The operators of the program that were computed by their Python bodies, and not as a device's kernels would.
  std::vector<std::string> python_operators;
  bool is_witnessed = false;  ///< The installed runtime has run the program.
};

struct MethodVerdict {
  std::string name;
  Verdict verdict = Verdict::ok;
};

/// Of one method, or of several. Then the verdict, the code and the instruction are the worst method's.
struct Diagnosis {
  Verdict verdict = Verdict::ok;
  std::optional<int> error_code;
  std::optional<std::int32_t> instruction;
  std::vector<Finding> findings;
  std::vector<MethodVerdict> methods;
  Coverage coverage;

  [[nodiscard]] bool has_error() const;
  /// The first finding of each thing that is unchecked.
  [[nodiscard]] std::vector<const Finding*> unchecked() const;
};

/// Whether `name`, as a user gave it, stands for what is unchecked. It may leave out an overload or a patch number.
bool names_unchecked(std::string_view name, const Observation& finding);

/// By severity, and a failure before a wrong value.
bool is_worse(const Observation& a, const Observation& b);

/// Worst first. Otherwise keeps their order.
void sort_findings(std::vector<Finding>& findings);

/// As the command line spells them: "kernel-refuses", "error", "wrong".
std::string_view name_of(FindingKind kind);
std::string_view name_of(CauseKind kind);
std::string_view name_of(Severity severity);
std::string_view name_of(Verdict verdict);

/// "InvalidArgument (18, 0x12)".
std::string describe_error_code(int code);

}  // namespace dimscope
