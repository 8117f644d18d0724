#include "passes/values/value_check.hpp"

#include <algorithm>
#include <random>
#include <stdexcept>
#include <utility>

#include "model/text.hpp"
#include "passes/values/graph_traits.hpp"
#include "passes/values/value_findings.hpp"
#include "runtime/run.hpp"

namespace dimscope {
namespace {

bool changes_values(const Finding& finding) {
  return finding.kind == FindingKind::value_changed && finding.severity == Severity::error;
}

std::vector<const Node*> user_inputs(const History& history) {
  std::size_t state = 0;
  while (state < history.last_state() && history.snapshot(state).size() == 0) ++state;
  std::vector<const Node*> inputs;
  for (const NodePtr& node : history.snapshot(state).nodes()) {
    if (takes_argument(*node)) inputs.push_back(node.get());
  }
  return inputs;
}

bool fits(const OptionalArrays& inputs, const History& history) {
  return std::ranges::equal(inputs, user_inputs(history), [](const std::optional<Array>& input, const Node* node) {
    const TensorVal* val = node->val.tensor();
    return val == nullptr || (input && input->sizes == val->sizes && input->dtype == val->dtype);
  });
}

/// Seeded normal floats, of either sign so as to take both sides of a branch. Other inputs stay as in the example.
OptionalArrays invented_inputs(const History& history, double sign) {
  const Example* example = example_of(history.trace(), history.lane());
  std::mt19937_64 generator;
  std::normal_distribution<double> normal;
  OptionalArrays inputs;
  for (const Node* node : user_inputs(history)) {
    const TensorVal* val = node->val.tensor();
    if (val != nullptr && is_floating(val->dtype)) {
      const Tensor values = empty_tensor(DType::float64, val->sizes);
      std::generate_n(values.as<double>(), values.numel(), [&] { return sign * normal(generator); });
      inputs.emplace_back(to_array(contiguous(values, val->dtype)));
    } else if (example != nullptr && inputs.size() < example->inputs.size()) {
      inputs.push_back(example->inputs[inputs.size()]);
    } else {
      inputs.push_back(val == nullptr ? std::nullopt : std::optional(to_array(zeros_tensor(val->dtype, val->sizes))));
    }
  }
  return inputs;
}

std::optional<Inputs> as_program_inputs(const OptionalArrays& arrays) {
  std::vector<Array> present;
  for (const std::optional<Array>& array : arrays) {
    if (!array) return std::nullopt;
    present.push_back(*array);
  }
  return logical_inputs(std::move(present));
}

bool users_pass_edits(const History& history) {
  for (std::size_t link = 0; link < history.link_count(); ++link) {
    if (history.is_users(link) && !compute_alike(history.snapshot(link), history.snapshot(link + 1))) return true;
  }
  return false;
}

/// A backend's pass may move part of an operator's meaning into meta keys, as when it fuses an activation.
bool adds_meta_keys(const Step& step) {
  return std::ranges::any_of(step.after->nodes(), [&](const NodePtr& node) {
    const Node* old = step.before->find(node->id);
    return old != nullptr && node->extras.size() > old->extras.size();
  });
}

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
    for (const double sign : {1, -1}) {
      if (trials_ == 0 || users_pass_edits(audit_)) {
        try_inputs({.inputs = invented_inputs(audit_, sign), .is_invented = true});
      }
    }
    return std::move(report_);
  }

 private:
  void try_inputs(Trial trial) {
    if (has_found_change_ && compile_.emitted) return;
    if (compile_.emitted && !trial.is_invented) trial.run_program = [&] { return run_program(trial.inputs); };
    Bisection bisection(audit_, trial, {.may_go_on = may_go_on_});
    std::vector<Finding> findings = value_findings(audit_, bisection, compile_.emitted ? &*compile_.emitted : nullptr);
    if (trials_++ == 0) {
      std::ranges::move(quantization_notes(bisection), std::back_inserter(findings));
      check_partitions(bisection, findings);
      if (!trial.is_invented) report_.breaking_link = breaking_link(bisection);
    } else {
      std::erase_if(findings, [&](const Finding& finding) { return has_found_change_ || !changes_values(finding); });
    }
    if (!compile_.emitted && (trials_ == 1 || !trial.is_invented)) keep_results(bisection);
    has_found_change_ = has_found_change_ || std::ranges::any_of(findings, changes_values);
    for (Finding& finding : findings) {
      if (trial.is_invented && changes_values(finding)) {
        finding.severity = Severity::warning;
        finding.message = "on inputs that we made up, " + finding.message;
      }
      report_.findings.push_back(std::move(finding));
    }
  }

  void keep_results(Bisection& bisection) {
    report_.results.clear();
    if (bisection.checkpoints().empty()) return;
    for (const std::optional<Tensor>& output : bisection.results(bisection.checkpoints().size() - 1).outputs) {
      if (output) report_.results.push_back(to_array(*output));
    }
  }

  /// Each partition runs on what a delegate call of the last graph is given. A pass found there is a closer answer
  /// than its backend.
  void check_partitions(const Bisection& outer, std::vector<Finding>& findings) const {
    if (compile_.partitions.empty()) return;
    std::vector<OptionalArrays> calls;
    outer.observe(audit_.last_state(),
                  {.on_delegate = [&](OptionalArrays inputs) { calls.push_back(std::move(inputs)); }});
    for (const Audit& partition : compile_.partitions) {
      const auto call =
          std::ranges::find_if(calls, [&](const OptionalArrays& inputs) { return fits(inputs, partition); });
      if (call == calls.end()) continue;
      const Trial trial{.inputs = *call};
      Bisection bisection(partition, trial, {.may_go_on = may_go_on_});
      for (Finding& finding : value_findings(partition, bisection, nullptr)) {
        const auto& steps = audit_.trace().steps;
        if (!changes_values(finding) || !is_users(steps[*finding.step])) continue;
        const auto blames_backend = [&](const Finding& other) {
          return other.step && steps[*other.step].kind == StepKind::backend;
        };
        const bool is_confirmed = std::erase_if(findings, blames_backend) > 0;
        if (!is_confirmed && adds_meta_keys(steps[*finding.step])) finding.severity = Severity::warning;
        findings.push_back(std::move(finding));
      }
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
