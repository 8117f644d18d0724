#include "passes/accuracy/partial_run.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "passes/meta/views.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

using KnownTensors = std::unordered_map<NodeId, const Tensor*>;

void add_unchanged(KnownTensors& known, const Nodes& nodes, const KeptRun& run) {
  std::unordered_set<NodeId> changed;
  for (const auto& [node, then] : std::views::zip(nodes, run.nodes())) {
    const auto is_changed = [&](NodeId input) { return changed.contains(input); };
    if (node != then || (!changed.empty() && std::ranges::any_of(node->inputs(), is_changed))) {
      changed.insert(node->id);
    } else if (const Tensor* tensor = run.find(node->id)) {
      known.try_emplace(node->id, tensor);
    }
  }
}

/// A node that is known stays as one that reads nothing.
Nodes needed_for(const Node& output, const Nodes& nodes, KnownTensors& known) {
  std::unordered_set<NodeId> needed(std::from_range, output.inputs());
  Nodes kept{std::make_shared<const Node>(output)};
  for (const NodePtr& node : nodes | std::views::reverse) {
    if (!needed.contains(node->id) && !takes_argument(*node)) continue;
    if (known.contains(node->id)) {
      kept.push_back(std::make_shared<const Node>(Node{.id = node->id}));
      continue;
    }
    // Of a tuple, only the first tensor was kept.
    if (node->target == targets::getitem && !node->inputs().empty()) known.erase(node->inputs().front());
    needed.insert_range(node->inputs());
    kept.push_back(node);
  }
  std::ranges::reverse(kept);
  return kept;
}

}  // namespace

void KeptRun::keep(const Node& node, const Tensor& tensor) {
  if (node.kind != NodeKind::call || node.target.empty()) return;
  const std::uint64_t bytes = is_view_operator(node.target) ? 0 : tensor.numel() * element_size(tensor.dtype);
  if (bytes > room_) room_ = 0;
  if (room_ > 0 && tensors_.try_emplace(node.id, tensor).second) room_ -= bytes;
}

const Tensor* KeptRun::find(NodeId id) const {
  const auto found = tensors_.find(id);
  return found == tensors_.end() ? nullptr : &found->second;
}

std::vector<std::optional<Tensor>> compute_part(const GraphCall& call, const Argument::List& wanted,
                                                std::span<const KeptRun* const> earlier, EvaluationHooks hooks) {
  if (call.nodes.empty() || call.nodes.back()->kind != NodeKind::output) throw CannotJudge("the graph has no output");
  KnownTensors known;
  for (const KeptRun* run : earlier) add_unchanged(known, call.nodes, *run);
  const Node output{.id = call.nodes.back()->id, .kind = NodeKind::output, .args = {{"", {wanted}}}};
  const Graph graph(needed_for(output, call.nodes, known), call.subgraphs);
  hooks.recall = [&](const Node& node) { return node.target.empty() ? known.at(node.id) : nullptr; };
  Evaluation evaluation = evaluate_snapshot(graph, call.trace, call.inputs, hooks);
  if (evaluation.obstacle) throw CannotJudge(*evaluation.obstacle);
  return std::move(evaluation.outputs);
}

}  // namespace dimscope
