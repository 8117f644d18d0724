#include "passes/diagnose.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "model/error.hpp"
#include "passes/blame/causes.hpp"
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

/// One diagnosis of one method of a document.
class Inquiry {
 public:
  Inquiry(const Document& document, std::string_view method, const Target& target, ProgressCallback progress = {})
      : document_(document), target_(target), progress_(std::move(progress)) {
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
      attach_causes(diagnosis.findings, scene);
    }
    if (document_.trace) add_trace_findings(diagnosis, compares_values);
    sort_findings(diagnosis.findings);
    merge_by_cause(diagnosis.findings);
    settle_verdict(diagnosis);
    return diagnosis;
  }

  std::vector<Array> graph_results;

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
      for (Finding& finding :
           is_own ? findings_of(compile, compares_values) : findings_of_another(compile, compares_values)) {
        if (!is_known(finding, findings, is_own)) findings.push_back(std::move(finding));
      }
    }
    if (breaking_link_) blame_for_refusal(findings, compiles_.front().audit, *breaking_link_);
    // That we cannot evaluate a graph is no news if the compiler or the runtime cannot either.
    if (std::ranges::any_of(findings, stops_the_work)) {
      std::erase_if(findings, [](const Finding& finding) {
        return finding.kind == FindingKind::unchecked && !finding.instruction;
      });
    }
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

  /// A flaw that stopped the compile has been reported as an error, and two compiles may share their early passes.
  static bool is_known(const Finding& finding, const Findings& findings, bool is_own) {
    return std::ranges::any_of(findings, [&](const Finding& other) {
      const bool is_same_place = is_own ? other.step == finding.step : other.pass == finding.pass;
      return finding.step && is_same_place && other.node_id == finding.node_id && other.cause == finding.cause &&
             other.severity <= finding.severity;
    });
  }

  Findings findings_of(const TracedCompile& compile, bool compares_values) {
    Findings findings;
    if (compares_values) {
      const bool is_own = &compile == &compiles_.front();
      ValueReport report = check_values(compile, target_, is_own ? known_ : KnownRun{},
                                        [this] { return may_go_on(0.5, "Comparing the passes' results"); });
      if (is_own) graph_results = std::move(report.results);
      if (is_own) breaking_link_ = report.breaking_link;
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

  /// The script compiled the method more than once. This program is not the document's, so its instructions are not.
  Findings findings_of_another(const TracedCompile& compile, bool compares_values) {
    Findings findings;
    if (compile.emitted) {
      findings = check_method(compile.emitted->program, compile.emitted->method, target_).findings;
      Scene scene(compile.audit, compile.emitted->map);
      attach_causes(findings, scene);
    }
    append(findings, findings_of(compile, compares_values));
    std::erase_if(findings, [](const Finding& finding) {
      return finding.severity == Severity::note || finding.kind == FindingKind::unchecked;
    });
    for (Finding& finding : findings) {
      finding.message = "in another compile of this script, " + finding.message;
      finding.instruction.reset();
      for (Operand& operand : finding.operands) operand.value.reset();
    }
    return findings;
  }

  void settle_verdict(Diagnosis& diagnosis) const {
    const bool is_refused = diagnosis.verdict == Verdict::error || diagnosis.verdict == Verdict::abort;
    for (const Finding& finding : diagnosis.findings) {
      if (is_refused || diagnosis.verdict == Verdict::error || finding.severity != Severity::error) break;
      diagnosis.verdict = verdict_for(finding.kind);
      if (diagnosis.verdict == Verdict::error) diagnosis.instruction.reset();
    }
    if (is_cancelled_ && diagnosis.verdict == Verdict::ok) diagnosis.verdict = Verdict::unknown;
  }

  const Document& document_;
  const Target& target_;
  ProgressCallback progress_;
  const Method* method_ = nullptr;  ///< Null if the document has no program with the method.
  std::vector<TracedCompile> compiles_;
  KnownRun known_;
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
  if (outcome.references.empty()) outcome.references = std::move(inquiry.graph_results);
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
