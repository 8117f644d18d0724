#include "passes/diagnosis/inquiry.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "model/methods.hpp"
#include "passes/diagnosis/blame/exception_rules.hpp"
#include "passes/diagnosis/blame/input_rules.hpp"
#include "passes/diagnosis/blame/program_rules.hpp"
#include "passes/diagnosis/detect/dynamic_sizes.hpp"
#include "passes/diagnosis/detect/stored_constants.hpp"
#include "passes/diagnosis/detect/training_mode.hpp"
#include "passes/diagnosis/merging.hpp"
#include "passes/diagnosis/verdict.hpp"
#include "passes/diagnosis/wording/flaw_words.hpp"
#include "passes/snapshots/trial_inputs.hpp"
#include "runtime/check.hpp"
#include "runtime/usable_inputs.hpp"

namespace dimscope {
namespace {

using Findings = std::vector<Finding>;

void append(Findings& findings, Findings more) { std::ranges::move(more, std::back_inserter(findings)); }

void append(Findings& findings, std::optional<Finding> one) {
  if (one) findings.push_back(*std::move(one));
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

Findings as_warnings(Findings findings) {
  for (Finding& finding : findings) finding.severity = Severity::warning;
  return findings;
}

std::vector<Dims> sizes_in(const OptionalArrays& arrays) {
  std::vector<Dims> sizes;
  for (const std::optional<Array>& array : arrays) sizes.push_back(array ? array->sizes : Dims());
  return sizes;
}

bool changes_a_graph(const Step& step) {
  return step.changed && step.kind != StepKind::stage && step.before->size() > 0;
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

Diagnosis Inquiry::check() const {
  return method_ == nullptr ? Diagnosis{} : check_method(*document_.program, *method_, target_);
}

void Inquiry::note_inputs(const Inputs& inputs, InputKind kind) {
  input_kind_ = kind;
  if (kind == InputKind::made_up) return;
  known_ = {.is_given = kind == InputKind::given};
  if (method_ != nullptr) {
    known_.inputs = as_arguments(*method_, inputs);
    input_sizes_ = sizes_of(*method_, inputs);
  } else {
    for (const Inputs::Item& item : inputs.items) known_.inputs.emplace_back(item.array);
  }
  if (!breach_ && !compiles_.empty()) breach_ = first_breach(compiles_.front().audit, sizes_in(known_.inputs));
  if (breach_) known_.inputs.clear();
}

RunOutcome Inquiry::run(const std::vector<Inputs>& given, bool past_refusals) {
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

  RunOutcome outcome{.diagnosis = run->diagnosis()};
  const std::vector<ValuePair> outputs = run->outputs();
  for (const ValuePair& output : outputs) {
    if (output.faithful) outcome.outputs.push_back(*output.faithful);
    if (output.reference) outcome.references.push_back(*output.reference);
  }
  const bool is_plain_call = calls.size() == 1 && std::ranges::none_of(calls.front().items, &Inputs::Item::is_raw);
  if (is_plain_call && outcome.references.size() == outputs.size()) known_.references = outcome.references;
  return outcome;
}

Diagnosis Inquiry::conclude(Diagnosis diagnosis, bool compares_values) {
  Findings& findings = diagnosis.findings;
  if (method_ != nullptr) explain_program(diagnosis, compares_values);
  if (document_.trace) add_trace_findings(findings, compares_values);
  blame_inputs(findings);
  append(findings, training_mode());
  append(findings, doubt_release(target_.release));
  if (is_cancelled_) findings.push_back(unchecked_finding(unchecked::passes, "the run was cancelled"));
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

Scene Inquiry::scene() const {
  return traced() != nullptr ? Scene(traced()->audit, traced()->emitted->map) : Scene(*method_);
}

bool Inquiry::may_go_on(double done, std::string_view activity) {
  is_cancelled_ = is_cancelled_ || (progress_ && !progress_(done, activity));
  return !is_cancelled_;
}

void Inquiry::explain_program(Diagnosis& diagnosis, bool compares_values) {
  Findings& findings = diagnosis.findings;
  if (!diagnosis.has_error()) append(findings, faults_at_least_sizes(compares_values));
  if (!findings.empty()) {
    Scene of_method = scene();
    attach_causes(findings, of_method, target_);
  }
  if (traced() == nullptr) append(findings, doubt_weight_order(*method_, target_.release));
}

/// They are errors only if the exported graph is seen to take those sizes, and the user asked about no others.
Findings Inquiry::faults_at_least_sizes(bool compares_values) {
  const Program& program = *document_.program;
  const std::optional<InputSizes> sizes =
      traced() != nullptr ? least_input_sizes(traced()->audit, *method_) : std::nullopt;
  const std::optional<OptionalArrays> inputs = sizes && compares_values ? least_example(traced()->audit) : std::nullopt;
  if (!inputs) return as_warnings(check_small_sizes(program, *method_, target_, sizes));

  Run run(program, *method_, {.target = target_});
  run.start(as_program_inputs(*inputs));
  run.finish();
  Findings errors = errors_at_sizes(run.diagnosis().findings, *sizes);
  if (errors.empty()) return errors;
  const Evaluation exported = model_results(traced()->audit, *inputs).results;
  if (exported.is_rejected) return {};
  return exported.obstacle || known_.is_given ? as_warnings(std::move(errors)) : errors;
}

void Inquiry::blame_inputs(Findings& findings) const {
  if (breach_) return blame_breach(findings, *breach_);
  const auto has = [&](Trigger trigger) { return std::ranges::contains(findings, trigger, &Finding::trigger); };
  if (method_ == nullptr) return;
  if (has(Trigger::input_values) && known_.is_given && (traced() == nullptr || values_.export_rejects_inputs)) {
    blame_input_values(findings, scene());
  }
  if (traced() != nullptr) {
    if (const std::optional<Freezing> freezing =
            find_freezing(traced()->audit, known_.is_given ? sizes_in(known_.inputs) : std::vector<Dims>()))
      blame_freezing(findings, traced()->audit, *freezing);
    return;
  }
  const InputSizes bounds = declared_sizes(*method_);
  const bool is_refused = std::ranges::any_of(findings, stops_the_work);
  if (is_refused && has(Trigger::input_sizes) && known_.is_given && input_sizes_ != bounds &&
      first_fitting(*document_.program, *method_, target_, std::span(&bounds, 1))) {
    blame_input_sizes(findings);
  }
}

std::optional<Finding> Inquiry::training_mode() const {
  if (compiles_.empty()) {
    const auto is_dropout = [](const std::string& name) { return name.contains("dropout"); };
    if (method_ == nullptr || std::ranges::none_of(method_->operators, is_dropout)) return std::nullopt;
    return check_training_mode(scene().graph());
  }
  const Audit& audit = compiles_.front().audit;
  std::optional<Finding> finding = check_training_mode(audit.snapshot(audit.last_state()));
  if (finding && audit.link_count() > 0) finding->step = audit.step_index(audit.link_count() - 1);
  return finding;
}

void Inquiry::add_trace_findings(Findings& findings, bool compares_values) {
  const Trace& trace = *document_.trace;
  for (std::size_t step = 0; step < trace.steps.size(); ++step) {
    if (trace.steps[step].failure && !trace.steps[step].recovered) findings.push_back(failure_at(step));
  }
  for (const TracedCompile& compile : compiles_) {
    const bool is_own = &compile == &compiles_.front();
    add_unless_known(findings,
                     is_own ? findings_of(compile, compares_values) : findings_of_another(compile, compares_values));
  }
  if (values_.breaking_link) blame_for_refusal(findings, compiles_.front().audit, *values_.breaking_link);
  // That we cannot evaluate a graph is no news if the compiler or the runtime cannot either.
  if (std::ranges::any_of(findings, stops_the_work)) {
    std::erase_if(findings, [](const Finding& finding) {
      return finding.kind == FindingKind::unchecked && !finding.instruction;
    });
  }
  if (!trace.stopped.empty()) findings.push_back(unchecked_finding(unchecked::script, trace.stopped));
  if (document_.format == Format::etdump) {
    findings.push_back(
        unchecked_finding(unchecked::etdump, "an ETDump holds no program; give it to `run` with --etdump"));
  }
  for (Finding& finding : findings) {
    if (finding.method.empty() && finding.step) finding.method = trace.lanes[trace.steps[*finding.step].lane].method;
  }
}

Finding Inquiry::failure_at(std::size_t step) const {
  const std::size_t lane = document_.trace->steps[step].lane;
  const auto audited =
      std::ranges::find(compiles_, lane, [](const TracedCompile& compile) { return compile.audit.lane(); });
  return audited != compiles_.end() ? explain_failure(audited->audit, step)
                                    : explain_failure(Audit(*document_.trace, lane), step);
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
    append(findings, check_stored_constants(compile.audit, *compile.emitted, Constants::unusual));
    // Only a run shows whether the lost value is ever read.
    append(findings, as_warnings(check_initial_state(compile.audit, *compile.emitted)));
  }
  append(findings, defect_findings(compile.audit));
  for (const Audit& partition : compile.partitions) append(findings, defect_findings(partition));
  append(findings, layout_notes(compile.audit));
  return findings;
}

/// Of a compile whose program is not the one in hand, so that instruction and value numbers would mislead.
Findings Inquiry::findings_of_another(const TracedCompile& compile, bool compares_values) {
  Findings findings;
  if (compile.emitted) {
    findings = check_method(compile.emitted->program, compile.emitted->method, target_).findings;
    Scene of_method(compile.audit, compile.emitted->map);
    attach_causes(findings, of_method, target_);
  }
  append(findings, findings_of(compile, compares_values));
  std::erase_if(findings, [](const Finding& finding) { return finding.severity == Severity::note; });
  for (Finding& finding : findings) {
    finding.message = "in another compile of this script, " + finding.message;
    finding.is_for_fix = false;
    finding.instruction.reset();
    for (Operand& operand : finding.operands) operand.value.reset();
  }
  return findings;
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
  if (compiles_.empty()) return coverage;

  const auto count = [&](const Step& step, bool is_compared) {
    if (!changes_a_graph(step)) return;
    ++coverage.passes;
    if (!is_compared && !std::ranges::contains(coverage.unchecked_passes, step.name))
      coverage.unchecked_passes.push_back(step.name);
  };
  const TracedCompile& own = compiles_.front();
  std::map<std::size_t, bool> is_compared;
  for (std::size_t link = 0; link < own.audit.link_count(); ++link) {
    const bool is_inside = values_.compared_links.first <= link && link < values_.compared_links.second;
    is_compared.try_emplace(own.audit.step_index(link), true).first->second &= is_inside;
  }
  for (const auto& [step, compared] : is_compared) count(document_.trace->steps[step], compared);
  for (const Step& step : document_.trace->steps) {
    if (std::ranges::binary_search(own.partition_lanes, step.lane)) count(step, values_.has_compared_program);
  }
  return coverage;
}

}  // namespace dimscope
