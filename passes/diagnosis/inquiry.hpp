#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes/diagnose.hpp"
#include "passes/diagnosis/blame/cause.hpp"
#include "passes/diagnosis/value_check.hpp"
#include "passes/diagnosis/witness.hpp"
#include "passes/snapshots/exported_sizes.hpp"

namespace dimscope {

/// One diagnosis of one method of a document: `check` or `run`, and then `conclude`.
class Inquiry {
 public:
  Inquiry(const Document& document, std::string method, const Target& target, ProgressCallback progress = {});

  [[nodiscard]] Prediction check() const;
  Prediction run(const std::vector<Inputs>& given, bool past_refusals);
  /// Says which inputs a run had that the caller made itself.
  void note_inputs(const Inputs& inputs, InputKind kind);

  /// Without batches of its own, the request is about the given inputs.
  void ask_about_accuracy(AccuracyRequest request) { accuracy_request_ = std::move(request); }

  /// Adds the causes of the program's findings, and all that the trace shows.
  Diagnosis conclude(Prediction prediction, bool compares_values);

  /// The outputs, once the inquiry is concluded.
  [[nodiscard]] RunOutcome outcome() const;

 private:
  using Findings = std::vector<Finding>;

  /// The compile that made the method, if the trace has it.
  [[nodiscard]] const TracedCompile* traced() const;
  [[nodiscard]] ProgramSource source() const;
  bool may_go_on(double done, std::string_view activity);

  void call_witness(Prediction& prediction);
  Findings explain_program(Prediction prediction, bool compares_values);
  std::vector<Fault> faults_at_least_sizes(bool compares_values);
  [[nodiscard]] Circumstances circumstances_of(const std::vector<Fault>& faults) const;
  [[nodiscard]] std::optional<Finding> training_mode() const;

  void add_trace_findings(Findings& findings, Findings of_own_compile, bool compares_values);
  [[nodiscard]] Finding failure_at(StepId step) const;
  Findings findings_of(const TracedCompile& compile, bool compares_values);
  Findings findings_of_another(const TracedCompile& compile, bool compares_values);
  void add_accuracy(Findings& findings);
  [[nodiscard]] Coverage coverage(bool compares_values) const;

  const Document& document_;
  std::string name_;
  const Target& target_;
  ProgressCallback progress_;
  const Method* method_ = nullptr;  ///< Null if the document has no program with the method.
  std::vector<TracedCompile> compiles_;
  KnownRun known_;
  RunOutcome outcome_;
  bool is_one_plain_call_ = true;
  Hearing hearing_;
  InputKind input_kind_ = InputKind::stored;
  InputSizes input_sizes_;
  std::optional<SizeBreach> breach_;
  ValueReport values_;  ///< Of the first compile.
  AccuracyRequest accuracy_request_;
  std::vector<OptionalArrays> given_calls_;
  bool is_cancelled_ = false;
};

}  // namespace dimscope
