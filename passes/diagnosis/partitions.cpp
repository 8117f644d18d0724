#include "passes/diagnosis/partitions.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "model/base/text.hpp"
#include "passes/diagnosis/detect/blob_divergence.hpp"
#include "passes/diagnosis/detect/value_changes.hpp"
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

/// What the link did to the node, its inputs aside: "set XNN_NHWC_NODE to True on it". Absent if it did nothing.
std::optional<std::string> edit_of(const History& history, std::size_t link, NodeId id) {
  const Node* before = history.state(link).find(id);
  const Node* after = history.state(link + 1).find(id);
  if (after == nullptr || history.is_start(link)) return std::nullopt;
  if (before == nullptr) return "made it";
  if (!same_operation(*before, *after)) return "changed its operator or its arguments";
  for (const auto& [key, value] : after->extras) {
    const auto old = before->extras.find(key);
    if (old == before->extras.end() || old->second != value) return fmt::format("set {} to {} on it", key, value);
  }
  return std::nullopt;
}

/// The graphs agree, and the blob does not: the writer misread the node, most likely for what a pass made of it.
void blame_for_blob(Finding& finding, const History& partition, const BlobDivergence& divergence) {
  const Node& node = *divergence.node;
  const std::string fact =
      fmt::format("every graph inside {} computes the same, and its blob goes wrong at {}, written for {}",
                  finding.pass, divergence.operation, node.name);
  finding.next = "keep that node out of the backend's partitions, and report it to ExecuTorch with this trace";
  for (std::size_t link = partition.link_count(); link-- > 0;) {
    const std::optional<std::string> edit = edit_of(partition, link, node.id);
    if (!edit) continue;
    partition.blame(finding, link, node.id);
    finding.cause = fmt::format("most likely {}, which {}: {}; the fault may also lie in the code that writes the blob",
                                partition.describe(link), *edit, fact);
    return;
  }
  partition.blame(finding, 0, node.id);
  blame_step(finding, partition.trace(), partition.first_step());
  finding.cause = fact + "; no pass changed that node, so the fault is in the code that writes the blob";
}

class PartitionCheck {
 public:
  PartitionCheck(const TracedCompile& compile, const Bisection& outer, Finding* of_backend)
      : compile_(compile), trace_(compile.audit.trace()), outer_(outer), of_backend_(of_backend) {}

  /// The passes that change a partition's results. With none, `of_backend` may have been narrowed down.
  std::vector<Finding> run() && {
    std::map<NodeId, OptionalArrays> calls;
    outer_.observe(compile_.audit.last_state(), {.on_delegate = [&](const Node& call, OptionalArrays inputs) {
                     calls.try_emplace(call.id, std::move(inputs));
                   }});
    const std::unordered_map<NodeId, NodeId> call_of = delegate_calls(calls);
    if (of_backend_ == nullptr) {
      for (const Audit& partition : compile_.partitions) check(partition, calls, call_of);
    } else {
      for (const std::size_t lane : compile_.partition_lanes) check(Audit(trace_, lane), calls, call_of);
    }
    return std::move(found_);
  }

 private:
  /// For each node that a delegate took over, the call that stands for it.
  [[nodiscard]] std::unordered_map<NodeId, NodeId> delegate_calls(const std::map<NodeId, OptionalArrays>& calls) const {
    std::unordered_map<NodeId, NodeId> call_of;
    for (const auto& [id, inputs] : calls) {
      const Node* call = compile_.audit.state(compile_.audit.last_state()).find(id);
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
    for (Finding& finding : value_findings(partition, bisection, nullptr)) consider(std::move(finding));
    if (of_backend_ != nullptr && found_.empty() && !is_narrowed_) examine_blob(bisection, call, trial.inputs);
  }

  /// Only a delegate that really goes wrong counts against a backend's own pass.
  void consider(Finding finding) {
    if (!changes_values(finding)) return;
    const Step& step = trace_.steps[*finding.step];
    if (of_backend_ == nullptr && !is_users(step)) return;
    if (of_backend_ == nullptr && adds_meta_keys(step)) finding.severity = Severity::warning;
    found_.push_back(std::move(finding));
  }

  void examine_blob(Bisection& bisection, NodeId call, const OptionalArrays& inputs) {
    const Delegate* delegate = delegate_of(call);
    if (delegate == nullptr || bisection.results(bisection.checkpoints().size() - 1).obstacle) return;
    const History& partition = bisection.history();
    const std::size_t last = partition.last_state();
    const auto divergence = find_blob_divergence(compile_.emitted->program, *delegate, partition.snapshot(last), inputs,
                                                 sample_nodes(bisection, last));
    if (divergence) blame_for_blob(*of_backend_, partition, *divergence);
    is_narrowed_ = divergence.has_value();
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
  Finding* of_backend_;  ///< Null unless the program computes something else than its last graph.
  bool is_narrowed_ = false;
  std::vector<Finding> found_;
};

}  // namespace

void check_partitions(const TracedCompile& compile, const Bisection& outer, std::vector<Finding>& findings) {
  const auto of_backend = std::ranges::find_if(findings, [&](const Finding& finding) {
    return compile.emitted && finding.step && compile.audit.trace().steps[*finding.step].kind == StepKind::backend;
  });
  const bool is_suspected = of_backend != findings.end();
  if (!is_suspected && compile.partitions.empty()) return;
  std::vector<Finding> found = PartitionCheck(compile, outer, is_suspected ? &*of_backend : nullptr).run();
  if (is_suspected && !found.empty()) findings.erase(of_backend);
  std::ranges::move(found, std::back_inserter(findings));
}

}  // namespace dimscope
