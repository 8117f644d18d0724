#include "passes/diagnosis/partitions.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "model/base/text.hpp"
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
  PartitionCheck(const TracedCompile& compile, const Bisection& outer, const ValueChange* of_backend)
      : compile_(compile), trace_(compile.audit.trace()), outer_(outer), of_backend_(of_backend) {}

  /// The passes that change a partition's results, else the node at which a blob goes wrong.
  std::vector<Finding> run() && {
    std::map<NodeId, OptionalArrays> calls;
    outer_.observe(compile_.audit.last_snapshot(), {.on_delegate = [&](const Node& call, OptionalArrays inputs) {
                     calls.try_emplace(call.id, std::move(inputs));
                   }});
    const std::unordered_map<NodeId, NodeId> call_of = delegate_calls(calls);
    if (of_backend_ == nullptr) {
      for (const Audit& partition : compile_.partitions) check(partition, calls, call_of);
    } else {
      for (const LaneId lane : compile_.partition_lanes) check(Audit(trace_, lane), calls, call_of);
    }
    if (found_.empty() && in_blob_) found_.push_back(*std::move(in_blob_));
    return std::move(found_);
  }

 private:
  /// For each node that a delegate took over, the call that stands for it.
  [[nodiscard]] std::unordered_map<NodeId, NodeId> delegate_calls(const std::map<NodeId, OptionalArrays>& calls) const {
    std::unordered_map<NodeId, NodeId> call_of;
    for (const auto& [id, inputs] : calls) {
      const Node* call = compile_.audit.flat(compile_.audit.last_snapshot()).find(id);
      for (const NodeId origin : call == nullptr ? std::vector<NodeId>() : call->origins) call_of.emplace(origin, id);
    }
    return call_of;
  }

  void check(const Audit& partition, const std::map<NodeId, OptionalArrays>& calls,
             const std::unordered_map<NodeId, NodeId>& call_of) {
    const std::vector<NodePtr>& nodes = partition.first_graph().nodes();
    const auto taken = std::ranges::find_if(nodes, [&](const NodePtr& node) { return call_of.contains(node->id); });
    if (taken == nodes.end()) return;
    const NodeId call = call_of.at((*taken)->id);
    const Trial trial{.inputs = calls.at(call)};
    if (!fits(trial.inputs, partition)) return;
    Bisection bisection(partition, trial, outer_.hooks());
    for (Finding& finding : value_findings(partition, bisection, bisection.changes(), nullptr)) {
      consider(std::move(finding));
    }
    if (of_backend_ != nullptr && found_.empty() && !in_blob_) examine_blob(partition, bisection, call, trial.inputs);
  }

  /// Only a delegate that really goes wrong counts against a backend's own pass.
  void consider(Finding finding) {
    if (!changes_values(finding)) return;
    const Step& step = trace_.steps[*finding.step];
    if (of_backend_ == nullptr && !is_users(step)) return;
    if (of_backend_ == nullptr && adds_meta_keys(step)) finding.severity = Severity::warning;
    found_.push_back(std::move(finding));
  }

  void examine_blob(const Audit& partition, Bisection& bisection, NodeId call, const OptionalArrays& inputs) {
    const Delegate* delegate = delegate_of(call);
    if (delegate == nullptr || bisection.results(bisection.last_checkpoint()).obstacle) return;
    const SnapshotId last = partition.last_snapshot();
    const auto divergence = find_blob_divergence(compile_.emitted->program, *delegate, partition.snapshot(last), inputs,
                                                 sample_nodes(bisection, last));
    if (divergence) in_blob_ = explain(BlobDeparts{*of_backend_, *divergence}, partition);
  }

  [[nodiscard]] const Delegate* delegate_of(NodeId call) const {
    const auto& [program, method, map] = *compile_.emitted;
    const auto index = std::ranges::find(map.node_of_instruction, call) - map.node_of_instruction.begin();
    if (index >= std::ssize(method.instructions)) return nullptr;
    const auto* instruction = std::get_if<DelegateCall>(&method.instructions[index]);
    return instruction == nullptr ? nullptr : &method.delegates[instruction->delegate];
  }

  const TracedCompile& compile_;
  const Trace& trace_;
  const Bisection& outer_;
  const ValueChange* of_backend_;  ///< Null unless the program computes something else than its last graph.
  std::optional<Finding> in_blob_;
  std::vector<Finding> found_;
};

}  // namespace

void check_partitions(const TracedCompile& compile, const Bisection& outer, const std::vector<ValueChange>& changes,
                      std::vector<Finding>& findings) {
  const auto of_backend = std::ranges::find(findings, CauseKind::backend, &Finding::cause_kind);
  const bool is_suspected = of_backend != findings.end();
  if (!is_suspected && compile.partitions.empty()) return;
  std::vector<Finding> found = PartitionCheck(compile, outer, is_suspected ? &changes.back() : nullptr).run();
  if (is_suspected && !found.empty()) findings.erase(of_backend);
  std::ranges::move(found, std::back_inserter(findings));
}

}  // namespace dimscope
