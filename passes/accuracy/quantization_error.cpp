#include "passes/accuracy/quantization_error.hpp"

#include <cmath>

#include "passes/diagnosis/detect/divergence.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

std::vector<NodeError> errors_between(const Bisection& bisection, SnapshotId before, SnapshotId after) {
  const History& history = bisection.history();
  const NodeSamples exact = sample_nodes(bisection, before);
  const NodeSamples quantized = sample_nodes(bisection, after);
  std::vector<NodeError> errors;
  for (const NodePtr& node : history.flat(after).nodes()) {
    if (node->kind != NodeKind::call || !exact.contains(node->id) || !quantized.contains(node->id)) continue;
    const double decibels = sqnr(quantized.at(node->id), exact.at(node->id));
    const Node* old = history.flat(before).find(node->id);
    if (std::isfinite(decibels) && old != nullptr && !is_observer(*old)) errors.push_back({node.get(), decibels});
  }
  return errors;
}

}  // namespace

std::vector<QuantizationError> quantization_errors(Bisection& bisection) {
  const std::vector<Checkpoint>& checkpoints = bisection.checkpoints();
  const auto is_graph = [&](std::optional<CheckpointId> checkpoint) {
    return checkpoint && checkpoints[*checkpoint].kind == Checkpoint::Kind::snapshots;
  };
  std::vector<QuantizationError> errors;
  for (CheckpointId checkpoint(1); checkpoint < checkpoints.size(); ++checkpoint) {
    if (!checkpoints[checkpoint].follows_quantization) continue;
    CheckpointId after = checkpoint;
    while (after < checkpoints.size() && (!is_graph(after) || bisection.results(after).obstacle)) ++after;
    const std::optional<CheckpointId> before = bisection.runnable(checkpoint.previous(), {});
    if (!is_graph(before) || after == checkpoints.size()) continue;
    errors.push_back({link_into(checkpoints[checkpoint].first),
                      errors_between(bisection, checkpoints[*before].last, checkpoints[after].first)});
  }
  return errors;
}

}  // namespace dimscope
