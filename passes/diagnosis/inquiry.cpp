#include "passes/diagnosis/inquiry.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "model/methods.hpp"
#include "passes/diagnosis/accuracy_check.hpp"
#include "passes/diagnosis/coverage.hpp"
#include "passes/diagnosis/detect/dynamic_sizes.hpp"
#include "passes/diagnosis/detect/stored_constants.hpp"
#include "passes/diagnosis/explain.hpp"
#include "passes/diagnosis/merging.hpp"
#include "passes/diagnosis/verdict.hpp"
#include "passes/diagnosis/wording/accuracy_words.hpp"
#include "passes/diagnosis/wording/remarks.hpp"
#include "passes/snapshots/graph_traits.hpp"
#include "passes/snapshots/trial_inputs.hpp"
#include "runtime/check.hpp"
#include "runtime/usable_inputs.hpp"

namespace dimscope {
namespace {

using Findings = std::vector<Finding>;

void append(Findings& findings, std::optional<Finding> one) {
  if (one) findings.push_back(*std::move(one));
}

/// Names one fault in every compile that has it.
auto identity_of(const Finding& finding) {
  // A flaw is a stale val until the compile stops on it.
  const bool is_flaw = finding.kind == FindingKind::pass_failed && finding.cause_kind == CauseKind::left_bad_meta;
  return std::tuple(finding.pass, finding.node_id, finding.cause_kind, is_flaw ? FindingKind::stale_val : finding.kind);
}

/// A flaw that stopped the compile has been reported as an error, and two compiles may share their early passes.
void add_unless_known(Findings& findings, Findings more) {
  std::map<decltype(identity_of({})), Severity> known;
  for (const Finding& finding : findings) {
    Severity& worst = known.try_emplace(identity_of(finding), Severity::note).first->second;
    worst = std::min(worst, finding.severity);
  }
  for (Finding& finding : more) {
    const auto same = known.find(identity_of(finding));
    if (!finding.step || same == known.end() || same->second > finding.severity) findings.push_back(std::move(finding));
  }
}

std::vector<Fault> as_warnings(std::vector<Fault> faults) {
  for (Fault& fault : faults) fault.severity = Severity::warning;
  return faults;
}

void add_flaws(Findings& findings, const Audit& audit) {
  for (const Flaw* flaw : notable_flaws(audit)) findings.push_back(explain(BadMeta{flaw}, audit));
}

void add_layout_notes(Findings& findings, const Audit& audit) {
  for (const LinkId link : audit.links()) {
    if (audit.is_idle(link)) continue;
    if (const auto changes = layout_changes(audit, link); !changes.empty()) {
      findings.push_back(word(changes, audit, link));
    }
  }
}

}  // namespace

Inquiry::Inquiry(const Document& document, std::string method, const Target& target, ProgressCallback progress)
    : document_(document), name_(std::move(method)), target_(target), progress_(std::move(progress)) {
  // An ETDump lists instructions, and holds no graph to check.
  if (document.trace && document.format != Format::etdump) compiles_ = compiles_of(document, name_);
  if (!document.program) return;
  const auto found = std::ranges::find(document.program->methods, name_, &Method::name);
  if (found != document.program->methods.end()) method_ = &*found;
}

Prediction Inquiry::check() const {
  return method_ == nullptr ? Prediction{} : check_method(*document_.program, *method_, target_);
}

void Inquiry::note_inputs(const Inputs& inputs, InputKind kind) {
  input_kind_ = kind;
  if (kind == InputKind::made_up) return;
  known_ = {.inputs = as_arguments(method_, inputs), .is_given = kind == InputKind::given};
  if (method_ != nullptr) input_sizes_ = sizes_of(*method_, inputs);
  if (known_.is_given) given_calls_.push_back(known_.inputs);
  if (!breach_ && !compiles_.empty()) breach_ = first_breach(compiles_.front().audit, sizes_in(known_.inputs));
  if (breach_) known_.inputs.clear();
}

Prediction Inquiry::run(const std::vector<Inputs>& given, bool past_refusals) {
  std::vector<Inputs> calls = given;
  for (const Inputs& inputs : given) note_inputs(inputs, InputKind::given);
  if (method_ == nullptr) return {};
  if (std::optional<Inputs> example = calls.empty() ? stored_example(document_, *method_) : std::nullopt) {
    note_inputs(calls.emplace_back(*std::move(example)), InputKind::stored);
  }

  const RunOptions options{.target = target_, .past_refusals = past_refusals};
  const double share = document_.trace ? 0.5 : 1;
  const ShareCallback progress = [&](double done) { return may_go_on(share * done, "Running " + name_); };
  std::optional<Run> run;
  if (calls.empty()) {
    FinishedRun own = run_on_own_inputs(*document_.program, *method_, options, progress);
    note_inputs(own.inputs, own.inputs.are_invented ? InputKind::made_up : InputKind::stored);
    run = std::move(own.run);
  } else {
    run_calls(run.emplace(*document_.program, *method_, options), calls, progress);
  }

  const std::vector<ValuePair> outputs = run->outputs();
  for (const ValuePair& output : outputs) {
    if (output.faithful) outcome_.outputs.push_back(*output.faithful);
    if (output.reference) outcome_.references.push_back(*output.reference);
  }
  const bool is_plain_call = calls.size() == 1 && std::ranges::none_of(calls.front().items, &Inputs::Item::is_raw);
  if (is_plain_call && outcome_.references.size() == outputs.size()) known_.references = outcome_.references;
  is_one_plain_call_ = is_plain_call;
  return run->prediction();
}

RunOutcome Inquiry::outcome() const {
  RunOutcome outcome = outcome_;
  if (outcome.references.empty()) outcome.references = values_.results;
  return outcome;
}

/// The runtime was that of the compile, with its own kernels, and it was given the example.
void Inquiry::call_witness(Prediction& prediction) {
  const TracedCompile* compile = traced();
  if (compile == nullptr || !compile->emitted->map.witness || !is_one_plain_call_) return;
  const Audit& audit = compile->audit;
  const Example* example = example_of(audit.trace(), audit.lane());
  if (target_ != Target{audit.trace().release} || example == nullptr || !same_arrays(example->inputs, known_.inputs)) {
    return;
  }
  Tolerance tolerance = tolerance_for(audit.snapshot(audit.last_snapshot()));
  if (!method_->delegates.empty()) tolerance = tolerance.on_another_processor();
  hearing_ = hear_witness(*compile->emitted->map.witness, prediction, outcome_.outputs,
                          model_results(audit, known_.inputs), tolerance);
  if (!hearing_.outputs.empty()) outcome_.outputs = known_.references = hearing_.outputs;
}

Diagnosis Inquiry::conclude(Prediction prediction, bool compares_values) {
  if (compares_values) call_witness(prediction);
  Diagnosis diagnosis{prediction.verdict, prediction.error_code, prediction.instruction};
  Findings& findings = diagnosis.findings;
  // The graphs are run first, since what they make of the inputs bears on the program's faults.
  Findings of_own_compile = compiles_.empty() ? Findings() : findings_of(compiles_.front(), compares_values);
  if (method_ != nullptr) findings = explain_program(std::move(prediction), compares_values);
  if (document_.trace) add_trace_findings(findings, std::move(of_own_compile), compares_values);
  if (breach_ && !std::ranges::contains(findings, CauseKind::inputs_outside_export, &Finding::cause_kind)) {
    findings.push_back(word(*breach_));
  }
  append(findings, training_mode());
  if (compares_values) add_accuracy(findings);
  if (hearing_.overruled) findings.push_back(word_overruled(*hearing_.overruled));
  if (!hearing_.counts) append(findings, doubt_release(target_.release));
  if (is_cancelled_) findings.push_back({left_unchecked(unchecked::passes, "the run was cancelled")});
  for (Finding& finding : findings) {
    if (finding.method.empty()) finding.method = name_;
  }
  sort_findings(findings);
  merge_by_cause(findings);
  settle_verdict(diagnosis);
  diagnosis.methods = {{name_, diagnosis.verdict}};
  diagnosis.coverage = coverage(compares_values);
  return diagnosis;
}

const TracedCompile* Inquiry::traced() const {
  const bool is_traced =
      !compiles_.empty() && compiles_.front().emitted && &compiles_.front().emitted->method == method_;
  return is_traced ? compiles_.data() : nullptr;
}

ProgramSource Inquiry::source() const {
  return traced() != nullptr ? ProgramSource(traced()->audit, traced()->emitted->map) : ProgramSource(*method_);
}

bool Inquiry::may_go_on(double done, std::string_view activity) {
  is_cancelled_ = is_cancelled_ || (progress_ && !progress_(done, activity));
  return !is_cancelled_;
}

Findings Inquiry::explain_program(Prediction prediction, bool compares_values) {
  if (!prediction.has_error()) prediction.faults.append_range(faults_at_least_sizes(compares_values));
  Findings findings;
  if (!prediction.faults.empty()) {
    const Circumstances circumstances = circumstances_of(prediction.faults);
    findings = explain(std::move(prediction.faults), source(), target_, circumstances);
  }
  if (const auto weight = traced() == nullptr ? weight_in_doubt(*method_, target_.release) : std::nullopt) {
    findings.push_back(word_weight_in_doubt(*method_, *weight));
  }
  return findings;
}

/// They are errors only if the exported graph is seen to take those sizes, and the user asked about no others.
std::vector<Fault> Inquiry::faults_at_least_sizes(bool compares_values) {
  const Program& program = *document_.program;
  const std::optional<InputSizes> sizes =
      traced() != nullptr ? least_input_sizes(traced()->audit, *method_) : std::nullopt;
  const std::optional<OptionalArrays> inputs = sizes && compares_values ? least_example(traced()->audit) : std::nullopt;
  if (!inputs) return as_warnings(check_small_sizes(program, *method_, target_, sizes));

  Run run(program, *method_, {.target = target_});
  run.start(
      as_program_inputs(CallersQuantization(traced()->audit).inputs_for(traced()->audit.last_snapshot(), *inputs)));
  run.finish();
  std::vector<Fault> errors = errors_at_sizes(run.prediction().faults, *sizes);
  if (errors.empty()) return errors;
  const Evaluation exported = model_results(traced()->audit, *inputs).results;
  if (exported.is_rejected) return {};
  return exported.obstacle || known_.is_given ? as_warnings(std::move(errors)) : errors;
}

Circumstances Inquiry::circumstances_of(const std::vector<Fault>& faults) const {
  Circumstances circumstances{.breach = breach_};
  if (breach_) return circumstances;
  circumstances.are_values_to_blame = known_.is_given && (traced() == nullptr || values_.export_rejects_inputs);
  if (traced() != nullptr) {
    circumstances.freezing =
        find_freezing(traced()->audit, known_.is_given ? sizes_in(known_.inputs) : std::vector<Dims>());
    circumstances.breaking_link = values_.breaking_link;
    circumstances.breaking_steps = values_.breaking_steps;
    return circumstances;
  }
  const InputSizes bounds = declared_sizes(*method_);
  const bool refuses_sizes = std::ranges::any_of(faults, stops_the_work) &&
                             std::ranges::contains(faults, Trigger::input_sizes, &Fault::trigger);
  circumstances.are_sizes_to_blame = refuses_sizes && known_.is_given && input_sizes_ != bounds &&
                                     first_fitting(*document_.program, *method_, target_, std::span(&bounds, 1));
  return circumstances;
}

std::optional<Finding> Inquiry::training_mode() const {
  const auto finding_for = [](const Graph& graph) {
    const std::vector<const Node*> dropouts = active_dropouts(graph);
    return dropouts.empty() ? std::nullopt : std::optional(word_dropouts(dropouts));
  };
  if (compiles_.empty()) {
    const auto is_dropout = [](const std::string& name) { return name.contains("dropout"); };
    if (method_ == nullptr || std::ranges::none_of(method_->operators, is_dropout)) return std::nullopt;
    return finding_for(source().graph());
  }
  const Audit& audit = compiles_.front().audit;
  std::optional<Finding> finding = finding_for(audit.snapshot(audit.last_snapshot()));
  if (finding && audit.link_count() > 0) finding->step = audit.step_id(link_into(audit.last_snapshot()));
  return finding;
}

void Inquiry::add_trace_findings(Findings& findings, Findings of_own_compile, bool compares_values) {
  const Trace& trace = *document_.trace;
  for (const StepId step : trace.step_ids()) {
    if (trace.steps[step].failure && !trace.steps[step].recovered) findings.push_back(failure_at(step));
  }
  // What a blob's nodes compute is of no interest while its backend refuses it.
  if (std::ranges::contains(findings, CauseKind::backend, &Finding::cause_kind)) {
    std::erase_if(of_own_compile, [](const Finding& finding) { return finding.cause_kind == CauseKind::serializer; });
  }
  add_unless_known(findings, std::move(of_own_compile));
  for (const TracedCompile& compile : compiles_ | std::views::drop(1)) {
    add_unless_known(findings, findings_of_another(compile, compares_values));
  }
  // That we cannot evaluate a graph is no news if the compiler or the runtime cannot either.
  if (std::ranges::any_of(findings, stops_the_work)) {
    std::erase_if(findings, [](const Finding& finding) {
      return finding.kind == FindingKind::unchecked && !finding.instruction;
    });
  }
  if (!trace.stopped.empty()) findings.push_back({left_unchecked(unchecked::script, trace.stopped)});
  if (document_.format == Format::etdump) {
    findings.push_back(
        {left_unchecked(unchecked::etdump, "an ETDump holds no program; give it to `run` with --etdump")});
  }
  for (Finding& finding : findings) {
    if (finding.method.empty() && finding.step) finding.method = trace.lanes[trace.steps[*finding.step].lane].method;
  }
}

Finding Inquiry::failure_at(StepId step) const {
  const LaneId lane = document_.trace->steps[step].lane;
  const auto audited =
      std::ranges::find(compiles_, lane, [](const TracedCompile& compile) { return compile.audit.lane(); });
  const auto explain_in = [&](const Audit& audit) { return explain(symptom_of_failure(audit, step), audit); };
  return audited != compiles_.end() ? explain_in(audited->audit) : explain_in(Audit(*document_.trace, lane));
}

Findings Inquiry::findings_of(const TracedCompile& compile, bool compares_values) {
  Findings findings;
  if (compares_values) {
    const bool is_own = &compile == &compiles_.front();
    ValueReport report = check_values(compile, target_, is_own ? known_ : KnownRun{.is_given = known_.is_given},
                                      [this] { return may_go_on(0.5, "Comparing the passes' results"); });
    if (!is_cancelled_) findings = std::exchange(report.findings, {});
    if (is_own) values_ = std::move(report);
  }
  if (compile.emitted) {
    if (const auto weights = wrong_weights(compile.audit, *compile.emitted, Constants::unusual)) {
      findings.push_back(explain(*weights, compile.audit));
    }
    if (const auto lost = wrong_initial_values(compile.audit, *compile.emitted)) {
      findings.push_back(explain(*lost, compile.audit));
      findings.back().severity = Severity::warning;  // Only a run shows whether the lost value is ever read.
    }
  }
  add_flaws(findings, compile.audit);
  for (const Audit& partition : compile.partitions) add_flaws(findings, partition);
  add_layout_notes(findings, compile.audit);
  return findings;
}

/// Of a compile whose program is not the one in hand, so that instruction and value numbers would mislead.
Findings Inquiry::findings_of_another(const TracedCompile& compile, bool compares_values) {
  Findings findings;
  if (compile.emitted) {
    findings = explain(check_method(compile.emitted->program, compile.emitted->method, target_).faults,
                       ProgramSource(compile.audit, compile.emitted->map), target_);
  }
  findings.append_range(findings_of(compile, compares_values));
  std::erase_if(findings, [](const Finding& finding) { return finding.severity == Severity::note; });
  for (Finding& finding : findings) {
    finding.message = "in another compile of this script, " + finding.message;
    finding.is_for_fix = false;
    finding.instruction.reset();
    for (Operand& operand : finding.operands) operand.value.reset();
  }
  return findings;
}

/// A program that is at fault would hide what quantization does, so then the figures are the graph's.
void Inquiry::add_accuracy(Findings& findings) {
  const TracedCompile* compile = compiles_.empty() ? nullptr : compiles_.data();
  AccuracyRequest request = accuracy_request_;
  for (const OptionalArrays& inputs : given_calls_) {
    if (compile == nullptr || breach_ || !fits(inputs, compile->audit)) return;
    request.batches.push_back(batch_of(inputs));
  }
  const bool is_sound = !std::ranges::contains(findings, Severity::error, &Finding::severity);
  AccuracyReport report =
      check_accuracy(compile, is_sound ? &target_ : nullptr, request, std::bind_front(&Inquiry::may_go_on, this));
  if (is_cancelled_) return;
  findings.append_range(report.findings);
  outcome_.accuracy = std::move(report.accuracy);
  if (const auto overflow = traced() == nullptr ? std::nullopt : first_half_overflow(*traced(), known_.inputs)) {
    findings.push_back(word(*overflow, traced()->audit));
  }
}

Coverage Inquiry::coverage(bool compares_values) const {
  Coverage coverage{.inputs = input_kind_};
  if (compares_values && method_ != nullptr) {
    // A method that only returns constants has nothing to get wrong.
    coverage.yardstick = method_->instructions.empty() && compiles_.empty() && document_.trace
                             ? Yardstick::pytorch
                             : Yardstick::reference_run;
  }
  const bool has_tried_inputs =
      !known_.is_given || (!compiles_.empty() && fits(known_.inputs, compiles_.front().audit));
  if (has_tried_inputs) coverage.yardstick = std::max(coverage.yardstick, values_.yardstick);
  if (!compiles_.empty()) count_passes(coverage, compiles_.front(), values_);
  if (method_ != nullptr && !hearing_.counts) {
    coverage.python_operators = python_operators(*document_.program, *method_);
  }
  coverage.is_witnessed = hearing_.counts;
  return coverage;
}

}  // namespace dimscope
