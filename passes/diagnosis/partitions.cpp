#include "passes/diagnosis/partitions.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "passes/diagnosis/detect/blob_divergence.hpp"
#include "passes/diagnosis/explain.hpp"
#include "passes/diagnosis/value_findings.hpp"
#include "passes/snapshots/trial_inputs.hpp"

namespace dimscope {
namespace {

/// A backend's pass may move part of an operator's meaning into meta keys, as when it fuses an activation.
bool adds_meta_keys(const Step& step) {
  return std::ranges::any_of(step.after->nodes(), [&](const NodePtr& node) {
    const Node* old = step.before->find(node->id);
    return old != nullptr && node->extras.size() > old->extras.size();
  });
}

class PartitionCheck {
 public:
  PartitionCheck(const TracedCompile& compile, const DelegateInputs& calls, const EvaluationHooks& hooks,
                 bool is_program_right)
      : compile_(compile),
        trace_(compile.audit.trace()),
        calls_(calls),
        hooks_(hooks),
        is_program_right_(is_program_right) {
    for (const auto& [id, inputs] : calls) {
      const Node* call = compile.audit.last_graph().find(id);
      for (const NodeId origin : call == nullptr ? std::vector<NodeId>() : call->origins) call_of_.emplace(origin, id);
    }
  }

  PartitionReport run() && {
    for (const LaneId lane : compile_.partition_lanes) check(History(trace_, lane));
    return std::move(report_);
  }

 private:
  void check(const History& partition) {
    const std::vector<NodePtr>& nodes = partition.first_graph().nodes();
    const auto taken = std::ranges::find_if(nodes, [&](const NodePtr& node) { return call_of_.contains(node->id); });
    const NodeId call = taken == nodes.end() ? NodeId() : call_of_.at((*taken)->id);
    if (taken == nodes.end() || !fits(calls_.at(call), partition)) {
      report_.has_compared_every_blob = false;
      return;
    }
    const Trial trial{.inputs = calls_.at(call)};
    Bisection bisection(partition, trial, hooks_);
    const std::vector<ValueChange> changes = bisection.changes();
    const auto [first, end] = bisection.compared_links();
    for (LinkId link = first; link < end; ++link) report_.compared_steps.insert(partition.step_id(link));
    if (end == link_from(partition.last_snapshot())) report_.compared_steps.insert_range(partition.passes());
    if (const auto link = bisection.breaking_link()) report_.breaking_steps[call] = partition.step_id(*link);

    const Delegate* delegate = compile_.delegate_of(call);
    const BlobComparison blob = delegate == nullptr
                                    ? BlobComparison{}
                                    : compare_with_blob(bisection, trial.inputs, compile_.emitted->program, *delegate);
    report_.has_compared_every_blob = report_.has_compared_every_blob && blob.is_complete;
    if (!changes.empty() || blob.divergence) report(bisection, changes, blob);
  }

  void report(Bisection& bisection, std::vector<ValueChange> changes, const BlobComparison& blob) {
    const Audit audit(trace_, bisection.history().lane());
    // Where the program is right, a blob that departs from its graph has disregarded what a pass changed.
    const bool cancel_out = is_program_right_ && blob.divergence && !blob.divergence->is_slight;
    for (ValueChange& change : changes) change.is_absent_from_program = cancel_out;
    std::vector<Finding> findings = value_findings(audit, bisection, changes, nullptr);
    std::erase_if(findings, [](const Finding& finding) { return finding.kind != FindingKind::value_changed; });
    for (Finding& finding : findings) {
      const Step& step = trace_.steps[finding.step.value()];
      if (!blob.is_complete && is_users(step) && adds_meta_keys(step)) finding.severity = Severity::warning;
    }
    if (blob.divergence && findings.empty()) findings.push_back(explain(BlobDeparts{*blob.divergence}, audit));
    report_.findings.append_range(findings);
  }

  const TracedCompile& compile_;
  const Trace& trace_;
  const DelegateInputs& calls_;
  const EvaluationHooks& hooks_;
  bool is_program_right_;
  std::unordered_map<NodeId, NodeId> call_of_;  ///< For each node that a delegate took over.
  PartitionReport report_;
};

}  // namespace

PartitionReport check_partitions(const TracedCompile& compile, const DelegateInputs& calls,
                                 const EvaluationHooks& hooks, bool is_program_right) {
  return PartitionCheck(compile, calls, hooks, is_program_right).run();
}

}  // namespace dimscope
