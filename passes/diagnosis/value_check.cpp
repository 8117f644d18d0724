#include "passes/diagnosis/value_check.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "model/base/text.hpp"
#include "passes/diagnosis/explain.hpp"
#include "passes/diagnosis/partitions.hpp"
#include "passes/diagnosis/value_findings.hpp"
#include "passes/diagnosis/wording/remarks.hpp"
#include "passes/snapshots/graph_traits.hpp"
#include "passes/snapshots/trial_inputs.hpp"
#include "runtime/run.hpp"
#include "runtime/work/budget.hpp"

namespace dimscope {
namespace {

/// " of sizes [3,8]". A fault may show only at other sizes than the example's.
std::string sizes_text(const OptionalArrays& inputs) {
  std::vector<std::string> sizes;
  for (const std::optional<Array>& input : inputs) {
    if (input) sizes.push_back(format_sizes(input->sizes));
  }
  return sizes.empty() ? "" : " of sizes " + listed(sizes);
}

/// A stock pass may count on what a quantizer guarantees, such as one scale on both sides of a clamp. Once an earlier
/// pass has changed the graph, it is not to blame for what it makes of that.
void fold_later_changes(const Trace& trace, std::vector<Finding>& findings) {
  const auto first = std::ranges::find(findings, CauseKind::changed_values, &Finding::cause_kind);
  if (first == findings.end()) return;
  const auto stands_alone = [&](const Finding& later) {
    const bool is_stock = later.step && !is_users(trace.steps[*later.step]);
    return !changes_values(later) || !is_stock || later.pass == first->pass;
  };
  const auto following = std::ranges::stable_partition(first + 1, findings.end(), stands_alone);
  for (const Finding& later : following) add_as_following(*first, later);
  findings.erase(following.begin(), following.end());
}

class ValueCheck {
 public:
  ValueCheck(const TracedCompile& compile, const Target& target, const KnownRun& run,
             const std::function<bool()>& may_go_on)
      : compile_(compile),
        audit_(compile.audit),
        target_(target),
        run_(run),
        may_go_on_(may_go_on),
        example_(example_of(audit_.trace(), audit_.lane())) {}

  ValueReport check() && {
    if (const std::optional<DrawLost> lost = lost_draw(audit_)) return {.findings = {explain(*lost, audit_)}};
    if (!random_draws(audit_.snapshot(audit_.last_snapshot())).empty()) {
      return {.findings = {{left_unchecked(
                  unchecked::randomness,
                  "the model draws random numbers, so we cannot tell whether the passes keep its results")}}};
    }
    const bool has_own = !run_.inputs.empty() && fits(run_.inputs, audit_);
    if (example_ != nullptr) try_inputs({.inputs = example_->inputs});
    if (has_own && (example_ == nullptr || !same_arrays(run_.inputs, example_->inputs))) {
      try_inputs({.inputs = run_.inputs});
    }
    if (trials_ == 0) {
      report_.findings.push_back(word_missing_example());
    } else if (std::optional<OptionalArrays> least = least_example(audit_)) {
      try_inputs({.inputs = *std::move(least), .is_least = true});
    }
    const bool tries_all = users_pass_edits(audit_);
    if (trials_ > 0 && !tries_all) return std::move(report_);
    for (OptionalArrays& inputs : made_up_trials(audit_)) {
      if (trials_ == 0 || tries_all) try_inputs({.inputs = std::move(inputs), .is_invented = true});
    }
    return std::move(report_);
  }

 private:
  void try_inputs(Trial trial) {
    if (has_found_change_ && compile_.emitted) return;
    if (compile_.emitted && !trial.is_invented) trial.run_program = std::bind_front(&ValueCheck::run_program, this);
    DelegateInputs calls;
    const auto keep = [&](const Node& call, OptionalArrays inputs) { calls.try_emplace(call.id, std::move(inputs)); };
    Bisection bisection(audit_, trial, {.on_delegate = keep, .may_go_on = may_go_on_});
    const std::vector<ValueChange> changes = bisection.changes();
    std::vector<Finding> findings =
        value_findings(audit_, bisection, changes, compile_.emitted ? &*compile_.emitted : nullptr);
    const bool is_first = trials_++ == 0;
    const bool is_real = !trial.is_invented && !trial.is_least;
    if (is_first || is_real || std::ranges::any_of(findings, changes_values)) {
      look_into_partitions(bisection, calls, findings);
    }
    if (count_quantized(audit_.snapshot(audit_.last_snapshot())) > 0) fold_later_changes(audit_.trace(), findings);
    if (is_real && !bisection.checkpoints().empty()) note_coverage(bisection, is_first);
    if (is_real && !bisection.checkpoints().empty() && same_arrays(trial.inputs, run_.inputs)) {
      note_rejections(bisection);
    }
    if (!is_first) {
      std::erase_if(findings, [&](const Finding& finding) {
        return has_found_change_ || !changes_values(finding) || (!is_real && is_reported(finding));
      });
    }
    if (!compile_.emitted && (is_first || is_real)) keep_results(bisection);
    has_found_change_ = has_found_change_ || std::ranges::any_of(findings, changes_values);
    for (Finding& finding : findings) {
      if (!is_real && changes_values(finding)) {
        if (trial.is_invented || run_.is_given) finding.severity = Severity::warning;
        finding.message = fmt::format("{} inputs{}, {}", trial.is_least ? "with" : "on made-up",
                                      sizes_text(trial.inputs), finding.message);
      }
      report_.findings.push_back(std::move(finding));
    }
  }

  /// What is found there takes the place of a finding that blames a backend as a whole.
  void look_into_partitions(Bisection& bisection, const DelegateInputs& calls, std::vector<Finding>& findings) {
    if (compile_.partition_lanes.empty() || bisection.checkpoints().empty()) return;
    const auto of_backend = std::ranges::find(findings, CauseKind::backend, &Finding::cause_kind);
    const bool is_program_right = of_backend == findings.end() && has_run_program(bisection);
    PartitionReport report = check_partitions(compile_, calls, {.may_go_on = may_go_on_}, is_program_right);
    // Codes that round apart drift further with each layer, though every node is right.
    const bool is_drift =
        report.has_compared_every_blob && count_quantized(audit_.snapshot(audit_.last_snapshot())) > 0;
    if (of_backend != findings.end() && (is_drift || std::ranges::any_of(report.findings, changes_values))) {
      findings.erase(of_backend);
    }
    findings.append_range(report.findings);
    report_.compared_in_partitions.merge(report.compared_steps);
    report_.breaking_steps.merge(report.breaking_steps);
  }

  static bool has_run_program(Bisection& bisection) {
    const CheckpointId last = bisection.last_checkpoint();
    if (bisection.checkpoints()[last].kind != Checkpoint::Kind::program || bisection.results(last).obstacle) {
      return false;
    }
    return std::ranges::all_of(bisection.results(last).outputs, [](const auto& output) { return output.has_value(); });
  }

  void note_coverage(Bisection& bisection, bool is_first) {
    const std::vector<Checkpoint>& checkpoints = bisection.checkpoints();
    const std::optional<CheckpointId> first = bisection.runnable({}, bisection.last_checkpoint());
    const bool is_pytorch = first && checkpoints[*first].kind == Checkpoint::Kind::pytorch;
    const bool has_graph = first && checkpoints[*first].kind == Checkpoint::Kind::snapshots;
    report_.yardstick = is_pytorch ? Yardstick::pytorch : has_graph ? Yardstick::exported_graph : Yardstick::none;
    if (!first || !is_first) return;
    report_.compared_links = bisection.compared_links();
    report_.has_compared_program = *first < bisection.last_checkpoint() && has_run_program(bisection);
  }

  void note_rejections(Bisection& bisection) {
    const auto same_sizes = [](const std::optional<Array>& a, const std::optional<Array>& b) {
      return !a || !b || a->sizes == b->sizes;
    };
    const bool has_example_sizes = example_ == nullptr || std::ranges::equal(run_.inputs, example_->inputs, same_sizes);
    // At those sizes torch has traced each stock pass's graph, so a rejection there is more likely our misreading.
    const std::optional<LinkId> link = bisection.breaking_link();
    report_.breaking_link = link && (!has_example_sizes || audit_.is_users(*link)) ? link : std::nullopt;
    report_.export_rejects_inputs = bisection.results({}).is_rejected;
  }

  [[nodiscard]] bool is_reported(const Finding& finding) const {
    return std::ranges::any_of(report_.findings, [&](const Finding& earlier) {
      return earlier.step == finding.step && earlier.node_id == finding.node_id;
    });
  }

  void keep_results(Bisection& bisection) {
    report_.results.clear();
    if (bisection.checkpoints().empty()) return;
    for (const std::optional<Tensor>& output : bisection.results(bisection.last_checkpoint()).outputs) {
      if (output) report_.results.push_back(to_array(*output));
    }
  }

  [[nodiscard]] Evaluation run_program(const OptionalArrays& arrays) const {
    Evaluation evaluation;
    if (!run_.references.empty() && same_arrays(arrays, run_.inputs)) {
      for (const Array& reference : run_.references) evaluation.outputs.emplace_back(to_tensor(reference));
      drop_appended_weights(evaluation, audit_.snapshot(audit_.last_snapshot()));
      return evaluation;
    }
    Run run(compile_.emitted->program, compile_.emitted->method, {.target = target_, .past_refusals = true});
    run.start(as_program_inputs(arrays));
    run.finish([&](std::size_t, std::size_t) { return may_go_on_(); });
    for (const ValuePair& output : run.outputs()) evaluation.outputs.push_back(output.reference.transform(to_tensor));
    drop_appended_weights(evaluation, audit_.snapshot(audit_.last_snapshot()));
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
  const Example* example_;
  ValueReport report_;
  int trials_ = 0;
  bool has_found_change_ = false;
};

}  // namespace

ValueReport check_values(const TracedCompile& compile, const Target& target, const KnownRun& run,
                         const std::function<bool()>& may_go_on) {
  try {
    return ValueCheck(compile, target, run, may_go_on).check();
  } catch (const OverBudget&) {
    throw;
  } catch (const std::runtime_error& error) {
    // A tensor of a dtype that we cannot compare must not cost the user the other findings.
    return {.findings = {{left_unchecked(
                unchecked::passes,
                fmt::format("we cannot tell whether the passes keep the model's results: {}", error.what()))}}};
  }
}

ModelResults model_results(const Audit& audit, const OptionalArrays& inputs) {
  const Trial trial{.inputs = inputs};
  Bisection bisection(audit, trial, {});
  const std::vector<Checkpoint>& checkpoints = bisection.checkpoints();
  if (checkpoints.empty() || !fits(inputs, audit)) return {{.obstacle = "no graph takes these inputs"}};
  CheckpointId first = bisection.last_checkpoint();
  while (!bisection.starts_anew(first) && checkpoints[first].kind != Checkpoint::Kind::pytorch) --first;
  const bool is_pytorch = checkpoints[first].kind == Checkpoint::Kind::pytorch;
  return {bisection.results(first), is_pytorch ? Yardstick::pytorch : Yardstick::exported_graph,
          checkpoints[first].output_count};
}

OptionalArrays as_arguments(const Method* method, const Inputs& inputs) {
  if (method == nullptr) return {std::from_range, inputs.items | std::views::transform(&Inputs::Item::array)};
  OptionalArrays arguments(method->inputs.size());
  const std::vector<ValueIndex> slots = slots_for(*method, inputs.items.size());
  for (const auto& [slot, item] : std::views::zip(slots, inputs.items)) {
    arguments[std::ranges::find(method->inputs, slot) - method->inputs.begin()] = item.array;
  }
  return arguments;
}

std::optional<Inputs> example_inputs(const Trace& trace, LaneId lane, const Method& method) {
  const Example* example = example_of(trace, lane);
  if (example == nullptr) return std::nullopt;
  const History history(trace, lane);
  Inputs inputs = as_program_inputs(CallersQuantization(history).inputs_for(history.last_snapshot(), example->inputs));
  return inputs.items.size() == array_slots(method).size() ? std::optional(std::move(inputs)) : std::nullopt;
}

}  // namespace dimscope
