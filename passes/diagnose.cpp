#include "passes/diagnose.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "model/error.hpp"
#include "model/methods.hpp"
#include "passes/blame/causes.hpp"
#include "passes/blame/merging.hpp"
#include "passes/checks/compile.hpp"
#include "passes/checks/failures.hpp"
#include "passes/checks/graph_findings.hpp"
#include "passes/values/stored_constants.hpp"
#include "passes/values/value_check.hpp"
#include "runtime/check.hpp"
#include "runtime/run.hpp"

namespace dimscope {
namespace {

using Findings = std::vector<Finding>;

void append(Findings& findings, Findings more) { std::ranges::move(more, std::back_inserter(findings)); }

Verdict verdict_for(FindingKind kind) {
  switch (kind) {
    case FindingKind::value_changed:
    case FindingKind::silently_wrong:
    case FindingKind::memory_overlap:
    case FindingKind::input_layout:
    case FindingKind::unwritten_read:
    case FindingKind::non_finite:
      return Verdict::wrong;
    default:
      return Verdict::error;
  }
}

bool stops_the_work(const Finding& finding) {
  return finding.severity == Severity::error && verdict_for(finding.kind) == Verdict::error;
}

/// A flaw that stopped the compile has been reported as an error, and two compiles may share their early passes.
void add_unless_known(Findings& findings, Findings more) {
  std::map<std::tuple<std::string, std::optional<NodeId>, std::string>, Severity> known;
  for (const Finding& finding : findings) {
    Severity& worst = known.try_emplace({finding.pass, finding.node_id, finding.cause}, Severity::note).first->second;
    worst = std::min(worst, finding.severity);
  }
  for (Finding& finding : more) {
    const auto same = known.find({finding.pass, finding.node_id, finding.cause});
    if (!finding.step || same == known.end() || same->second > finding.severity) findings.push_back(std::move(finding));
  }
}

/// One diagnosis of one method of a document.
class Inquiry {
 public:
  Inquiry(const Document& document, std::string_view method, const Target& target, ProgressCallback progress = {})
      : document_(document), target_(target), progress_(std::move(progress)), is_default_method_(method.empty()) {
    // An ETDump lists instructions, and holds no graph to check.
    if (document.trace && document.format != Format::etdump) compiles_ = compiles_of(document, method);
    if (!document.trace && !document.program) fail("it holds neither a program nor a graph");
    const auto is_asked = [&](const Method& candidate) { return method.empty() || candidate.name == method; };
    if (document.program && (!document.trace || std::ranges::any_of(document.program->methods, is_asked))) {
      method_ = &document.program->method(method);
    }
  }

  [[nodiscard]] Diagnosis check() const {
    return method_ == nullptr ? Diagnosis{} : check_method(*document_.program, *method_, target_);
  }

  RunOutcome run(const RunRequest& request) {
    std::vector<Inputs> calls = request.calls;
    if (calls.empty() && method_ != nullptr) calls.push_back(own_inputs(document_, method_->name));
    if (!calls.empty() && !calls.back().are_invented) {
      for (const Inputs::Item& item : calls.back().items) known_.inputs.emplace_back(item.array);
    }
    if (method_ == nullptr) return {};

    Run run(*document_.program, *method_, {.target = target_, .past_refusals = request.past_refusals});
    for (const Inputs& inputs : calls) {
      run.start(inputs);
      run.finish([&](std::size_t at, std::size_t count) {
        return may_go_on(0.5 * static_cast<double>(at) / static_cast<double>(count), "Running the program");
      });
    }
    RunOutcome outcome{.diagnosis = run.diagnosis()};
    const std::vector<ValuePair> outputs = run.outputs();
    for (const ValuePair& output : outputs) {
      if (output.faithful) outcome.outputs.push_back(*output.faithful);
      if (output.reference) outcome.references.push_back(*output.reference);
    }
    const bool is_plain_call = calls.size() == 1 && std::ranges::none_of(calls.front().items, &Inputs::Item::is_raw);
    if (is_plain_call && outcome.references.size() == outputs.size()) known_.references = outcome.references;
    return outcome;
  }

  /// Adds the causes of the program's findings, and all that the trace shows.
  Diagnosis conclude(Diagnosis diagnosis, bool compares_values) {
    const TracedCompile* own = compiles_.empty() ? nullptr : &compiles_.front();
    if (method_ != nullptr && !diagnosis.findings.empty()) {
      const bool is_traced = own != nullptr && own->emitted && &own->emitted->method == method_;
      Scene scene = is_traced ? Scene(own->audit, own->emitted->map) : Scene(*method_);
      attach_causes(diagnosis.findings, scene, target_);
    }
    if (document_.trace) add_trace_findings(diagnosis, compares_values);
    sort_findings(diagnosis.findings);
    merge_by_cause(diagnosis.findings);
    settle_verdict(diagnosis);
    return diagnosis;
  }

  /// What the last graph computed, for a compile with no program.
  [[nodiscard]] const std::vector<Array>& graph_results() const { return graph_results_; }

 private:
  bool may_go_on(double done, std::string_view activity) {
    is_cancelled_ = is_cancelled_ || (progress_ && !progress_(done, activity));
    return !is_cancelled_;
  }

  void add_trace_findings(Diagnosis& diagnosis, bool compares_values) {
    const Trace& trace = *document_.trace;
    Findings& findings = diagnosis.findings;
    for (std::size_t step = 0; step < trace.steps.size(); ++step) {
      if (trace.steps[step].failure && !trace.steps[step].recovered) findings.push_back(failure_at(step));
    }
    for (const TracedCompile& compile : compiles_) {
      const bool is_own = &compile == &compiles_.front();
      add_unless_known(findings, is_own
                                     ? findings_of(compile, compares_values)
                                     : findings_of_another(compile, compares_values, "another compile of this script"));
    }
    if (breaking_link_) blame_for_refusal(findings, compiles_.front().audit, *breaking_link_);
    // That we cannot evaluate a graph is no news if the compiler or the runtime cannot either.
    if (std::ranges::any_of(findings, stops_the_work)) {
      std::erase_if(findings, [](const Finding& finding) {
        return finding.kind == FindingKind::unchecked && !finding.instruction;
      });
    }
    if (is_default_method_) add_unless_known(findings, faults_of_other_methods(compares_values));
    if (!trace.stopped.empty()) findings.push_back({.message = trace.stopped});
    const bool is_in_doubt = std::ranges::contains(findings, FindingKind::unchecked, &Finding::kind);
    if (method_ == nullptr && is_in_doubt) diagnosis.verdict = Verdict::unknown;
    for (Finding& finding : findings) {
      if (finding.method.empty() && finding.step) finding.method = trace.lanes[trace.steps[*finding.step].lane].method;
    }
  }

  [[nodiscard]] Finding failure_at(std::size_t step) const {
    const std::size_t lane = document_.trace->steps[step].lane;
    const auto audited =
        std::ranges::find(compiles_, lane, [](const TracedCompile& compile) { return compile.audit.lane(); });
    return audited != compiles_.end() ? explain_failure(audited->audit, step)
                                      : explain_failure(Audit(*document_.trace, lane), step);
  }

  Findings findings_of(const TracedCompile& compile, bool compares_values) {
    Findings findings;
    if (compares_values) {
      const bool is_own = &compile == &compiles_.front();
      ValueReport report = check_values(compile, target_, is_own ? known_ : KnownRun{},
                                        [this] { return may_go_on(0.5, "Comparing the passes' results"); });
      if (is_own) {
        graph_results_ = std::move(report.results);
        breaking_link_ = report.breaking_link;
      }
      if (!is_cancelled_) findings = std::move(report.findings);
    }
    if (compile.emitted) {
      append(findings, check_stored_constants(compile.audit, *compile.emitted, Constants::unusual));
      // Only a run shows whether the lost value is ever read.
      for (Finding& lost : check_initial_state(compile.audit, *compile.emitted)) {
        lost.severity = Severity::warning;
        findings.push_back(std::move(lost));
      }
    }
    append(findings, defect_findings(compile.audit));
    for (const Audit& partition : compile.partitions) append(findings, defect_findings(partition));
    append(findings, layout_notes(compile.audit));
    return findings;
  }

  /// The verdict is of one method, but the user should hear of the others' errors.
  Findings faults_of_other_methods(bool compares_values) {
    Findings warnings;
    if (compiles_.empty()) return warnings;
    const std::string own = method_of(document_.trace->lanes[compiles_.front().audit.lane()]);
    for (const std::string& name : methods_of(document_)) {
      const std::vector<TracedCompile> compiles =
          name == own ? std::vector<TracedCompile>() : compiles_of(document_, name);
      if (compiles.empty()) continue;
      for (Finding& finding : findings_of_another(compiles.front(), compares_values, "method " + name)) {
        if (finding.severity != Severity::error) continue;
        finding.severity = Severity::warning;
        finding.method = name;
        finding.next = fmt::format("use --method {} for its verdict; {}", name, finding.next);
        warnings.push_back(std::move(finding));
      }
    }
    return warnings;
  }

  /// Of a compile whose program is not the one in hand, so that instruction and value numbers would mislead.
  Findings findings_of_another(const TracedCompile& compile, bool compares_values, std::string_view where) {
    Findings findings;
    if (compile.emitted) {
      findings = check_method(compile.emitted->program, compile.emitted->method, target_).findings;
      Scene scene(compile.audit, compile.emitted->map);
      attach_causes(findings, scene, target_);
    }
    append(findings, findings_of(compile, compares_values));
    std::erase_if(findings, [](const Finding& finding) {
      return finding.severity == Severity::note || finding.kind == FindingKind::unchecked;
    });
    for (Finding& finding : findings) {
      finding.message = fmt::format("in {}, {}", where, finding.message);
      finding.instruction.reset();
      for (Operand& operand : finding.operands) operand.value.reset();
    }
    return findings;
  }

  /// The findings are sorted. A refusal by the runtime stands, whatever else is wrong.
  void settle_verdict(Diagnosis& diagnosis) const {
    const bool is_refused = diagnosis.verdict == Verdict::error || diagnosis.verdict == Verdict::abort;
    if (!is_refused && diagnosis.has_error()) {
      diagnosis.verdict = verdict_for(diagnosis.findings.front().kind);
      if (diagnosis.verdict == Verdict::error) diagnosis.instruction.reset();
    }
    if (is_cancelled_ && diagnosis.verdict == Verdict::ok) diagnosis.verdict = Verdict::unknown;
  }

  const Document& document_;
  const Target& target_;
  ProgressCallback progress_;
  bool is_default_method_;
  const Method* method_ = nullptr;  ///< Null if the document has no program with the method.
  std::vector<TracedCompile> compiles_;
  KnownRun known_;
  std::vector<Array> graph_results_;
  std::optional<std::size_t> breaking_link_;
  bool is_cancelled_ = false;
};

}  // namespace

Diagnosis check_document(const Document& document, std::string_view method, const Target& target) {
  Inquiry inquiry(document, method, target);
  return inquiry.conclude(inquiry.check(), false);
}

RunOutcome run_document(const Document& document, std::string_view method, const Target& target,
                        const RunRequest& request) {
  Inquiry inquiry(document, method, target, request.progress);
  RunOutcome outcome = inquiry.run(request);
  outcome.diagnosis = inquiry.conclude(std::move(outcome.diagnosis), true);
  if (outcome.references.empty()) outcome.references = inquiry.graph_results();
  return outcome;
}

Inputs own_inputs(const Document& document, std::string_view name) {
  if (!document.program) fail("it holds no program");
  const Method& method = document.program->method(name);
  const EmittedMethod* emitted = document.trace ? document.trace->emitted(*document.program, method.name) : nullptr;
  std::optional<Inputs> example = emitted == nullptr ? std::nullopt : example_inputs(*document.trace, emitted->lane);
  return example && example->items.size() == method.inputs.size() ? *std::move(example)
                                                                  : default_inputs(*document.program, method);
}

Diagnosis explain_run(const Document& document, std::string_view method, const Target& target, Diagnosis of_run) {
  return Inquiry(document, method, target).conclude(std::move(of_run), false);
}

Diagnosis explain_finished_run(const Document& document, std::string_view method, const Target& target,
                               Diagnosis of_run, const ProgressCallback& progress) {
  return Inquiry(document, method, target, progress).conclude(std::move(of_run), true);
}

}  // namespace dimscope
