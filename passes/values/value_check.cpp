#include "passes/values/value_check.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "model/text.hpp"
#include "passes/values/graph_traits.hpp"
#include "passes/values/partitions.hpp"
#include "passes/values/quantization_notes.hpp"
#include "passes/values/trial_inputs.hpp"
#include "passes/values/value_findings.hpp"
#include "runtime/run.hpp"

namespace dimscope {
namespace {

std::optional<std::size_t> breaking_link(Bisection& bisection) {
  const std::vector<Checkpoint>& checkpoints = bisection.checkpoints();
  std::optional<std::size_t> first_rejected;
  for (std::size_t checkpoint = checkpoints.size(); checkpoint-- > 0;) {
    if (checkpoints[checkpoint].kind != Checkpoint::Kind::snapshots) continue;
    const Evaluation& results = bisection.results(checkpoint);
    if (!results.is_rejected) {
      const bool is_to_blame = !results.obstacle && first_rejected && bisection.history().is_users(*first_rejected);
      return is_to_blame ? first_rejected : std::nullopt;
    }
    first_rejected = checkpoints[checkpoint].first_state - 1;
  }
  return std::nullopt;
}

/// " of sizes [3,8]". A fault may show only at other sizes than the example's.
std::string sizes_text(const OptionalArrays& inputs) {
  std::vector<std::string> sizes;
  for (const std::optional<Array>& input : inputs) {
    if (input) sizes.push_back(format_sizes(input->sizes));
  }
  return sizes.empty() ? "" : " of sizes " + listed(sizes);
}

class ValueCheck {
 public:
  ValueCheck(const TracedCompile& compile, const Target& target, const KnownRun& run,
             const std::function<bool()>& may_go_on)
      : compile_(compile), audit_(compile.audit), target_(target), run_(run), may_go_on_(may_go_on) {}

  ValueReport check() && {
    if (is_random(audit_.snapshot(audit_.last_state()))) {
      return {
          .findings = {
              {.message = "the model draws random numbers, so we cannot tell whether the passes keep its results"}}};
    }
    const Example* example = example_of(audit_.trace(), audit_.lane());
    const bool has_own = !run_.inputs.empty() && fits(run_.inputs, audit_);
    if (example != nullptr) try_inputs({.inputs = example->inputs});
    if (has_own && (example == nullptr || !same_arrays(run_.inputs, example->inputs))) {
      try_inputs({.inputs = run_.inputs});
    }
    const bool tries_all = users_pass_edits(audit_);
    if (trials_ > 0 && !tries_all) return std::move(report_);
    for (OptionalArrays& inputs : invented_inputs(audit_)) {
      if (trials_ == 0 || tries_all) try_inputs({.inputs = std::move(inputs), .is_invented = true});
    }
    return std::move(report_);
  }

 private:
  void try_inputs(Trial trial) {
    if (has_found_change_ && compile_.emitted) return;
    if (compile_.emitted && !trial.is_invented) trial.run_program = [&] { return run_program(trial.inputs); };
    Bisection bisection(audit_, trial, {.may_go_on = may_go_on_});
    std::vector<Finding> findings = value_findings(audit_, bisection, compile_.emitted ? &*compile_.emitted : nullptr);
    const bool is_first = trials_++ == 0;
    if (is_first || std::ranges::any_of(findings, changes_values)) check_partitions(compile_, bisection, findings);
    if (is_first) {
      std::ranges::move(quantization_notes(bisection), std::back_inserter(findings));
      if (!trial.is_invented) report_.breaking_link = breaking_link(bisection);
    } else {
      std::erase_if(findings, [&](const Finding& finding) {
        return has_found_change_ || !changes_values(finding) || (trial.is_invented && is_reported(finding));
      });
    }
    if (!compile_.emitted && (is_first || !trial.is_invented)) keep_results(bisection);
    has_found_change_ = has_found_change_ || std::ranges::any_of(findings, changes_values);
    for (Finding& finding : findings) {
      if (trial.is_invented && changes_values(finding)) {
        finding.severity = Severity::warning;
        finding.message = fmt::format("on made-up inputs{}, {}", sizes_text(trial.inputs), finding.message);
      }
      report_.findings.push_back(std::move(finding));
    }
  }

  [[nodiscard]] bool is_reported(const Finding& finding) const {
    return std::ranges::any_of(report_.findings, [&](const Finding& earlier) {
      return earlier.step == finding.step && earlier.node_id == finding.node_id;
    });
  }

  void keep_results(Bisection& bisection) {
    report_.results.clear();
    if (bisection.checkpoints().empty()) return;
    for (const std::optional<Tensor>& output : bisection.results(bisection.checkpoints().size() - 1).outputs) {
      if (output) report_.results.push_back(to_array(*output));
    }
  }

  [[nodiscard]] Evaluation run_program(const OptionalArrays& arrays) const {
    Evaluation evaluation;
    if (!run_.references.empty() && same_arrays(arrays, run_.inputs)) {
      for (const Array& reference : run_.references) evaluation.outputs.emplace_back(to_tensor(reference));
      return evaluation;
    }
    const std::optional<Inputs> inputs = as_program_inputs(arrays);
    if (!inputs) return {.obstacle = "an input is neither a tensor nor a number"};
    Run run(compile_.emitted->program, compile_.emitted->method, {.target = target_, .past_refusals = true});
    run.start(*inputs);
    run.finish([&](std::size_t, std::size_t) { return may_go_on_(); });
    for (const ValuePair& output : run.outputs()) evaluation.outputs.push_back(output.reference.transform(to_tensor));
    if (std::ranges::none_of(evaluation.outputs, [](const auto& output) { return output.has_value(); })) {
      evaluation.obstacle = "the program does not run to its end";
    }
    return evaluation;
  }

  const TracedCompile& compile_;
  const Audit& audit_;
  const Target& target_;
  const KnownRun& run_;
  const std::function<bool()>& may_go_on_;
  ValueReport report_;
  int trials_ = 0;
  bool has_found_change_ = false;
};

}  // namespace

ValueReport check_values(const TracedCompile& compile, const Target& target, const KnownRun& run,
                         const std::function<bool()>& may_go_on) {
  try {
    return ValueCheck(compile, target, run, may_go_on).check();
  } catch (const std::runtime_error& error) {
    // A tensor over our limits, or of a dtype that we cannot compare, must not cost the user the other findings.
    return {.findings = {{.message = fmt::format("we cannot tell whether the passes keep the model's results: {}",
                                                 error.what())}}};
  }
}

std::optional<Inputs> example_inputs(const Trace& trace, std::size_t lane) {
  const Example* example = example_of(trace, lane);
  return example == nullptr ? std::nullopt : as_program_inputs(example->inputs);
}

}  // namespace dimscope
