#include "passes/diagnosis/detect/blob_divergence.hpp"

#include <algorithm>
#include <unordered_map>

#include "model/base/error.hpp"
#include "passes/snapshots/graph_traits.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/evaluate.hpp"

namespace dimscope {
namespace {

/// Each with the dim order of its placeholder.
Tensors as_compiled(const Graph& graph, const OptionalArrays& inputs) {
  Tensors tensors;
  for (const NodePtr& node : graph.nodes()) {
    if (!takes_argument(*node)) continue;
    if (tensors.size() == inputs.size() || !inputs[tensors.size()]) fail("an input is no tensor");
    Tensor tensor = to_tensor(*inputs[tensors.size()]);
    const TensorVal* val = node->val.tensor();
    tensor.dim_order = val != nullptr ? val->dim_order : contiguous_order(tensor.sizes.size());
    tensors.push_back(std::move(tensor));
  }
  return tensors;
}

/// In the order in which they were made, as far as their counts tell.
std::vector<Visit> visits_in(const History& history) {
  std::vector<Visit> visits;
  for (const StepId step : history.passes()) visits.append_range(history.trace().steps[step].visits);
  const Graph& graph = history.last_graph();
  std::ranges::sort(visits, {}, [&](const Visit& visit) { return graph.index_of(visit.node); });
  return visits;
}

/// Empty if we cannot run the blob. Where the backend compiled another's further, that one is the blob.
std::vector<BlobResult> results_of_blob(const History& history, const OptionalArrays& inputs, const Program& program,
                                        const Delegate& delegate) {
  const std::optional<IntermediateBlob>& earlier = history.trace().steps[history.passes().at(0)].blob;
  const Backend* backend = find_backend(earlier ? earlier->backend : delegate.backend);
  if (backend == nullptr || backend->look_inside == nullptr || !(earlier || delegate.blob)) return {};
  const WrittenBlob written{earlier ? earlier->bytes : *delegate.blob, program, history.last_graph(),
                            visits_in(history)};
  try {
    return backend->look_inside(written, as_compiled(history.first_graph(), inputs));
  } catch (const OverBudget&) {
    throw;
  } catch (const std::runtime_error&) {
    return {};  // The program's own run reports that.
  }
}

bool agrees(const BlobResult& result, const Tensor& reading, const Tensor& computed, const Tolerance& tolerance) {
  if (holds_codes(computed.dtype) && reading.dtype == computed.dtype) {
    return rounded_apart(reading, computed).has_value();
  }
  if (!result.levels) return tolerance.accepts(reading, computed);
  const auto [step, lowest, highest] = *result.levels;
  const Tensor held = evaluate(*find_kernel("aten::clamp"), {computed, Scalar(lowest), Scalar(highest)}).at(0);
  return tolerance.beside_steps_of(step).accepts(reading, held);
}

class NodeByNode {
 public:
  NodeByNode(const Graph& graph, std::vector<BlobResult> results) : graph_(graph) {
    for (BlobResult& result : results) results_[result.node] = std::move(result);
  }

  /// The blob's result for the node, if it has one.
  std::optional<Tensor> meet(const Node& node, const Tensor& computed) {
    const auto entry = results_.extract(node.id);
    if (entry.empty() || (comparison.divergence && !comparison.divergence->is_slight)) return std::nullopt;
    const BlobResult& result = entry.mapped();
    const Tensors readings = fitting(result, computed);
    if (readings.empty()) return std::nullopt;
    comparison.is_complete = true;
    for (const Tensor& reading : readings) {
      if (agrees(result, reading, computed, result.tolerance)) return contiguous(reading, computed.dtype);
    }
    const auto is_near = [&](const Tensor& reading) {
      return agrees(result, reading, computed, result.tolerance.of_an_approximation());
    };
    const auto near = std::ranges::find_if(readings, is_near);
    const Tensor& reading = near == readings.end() ? readings.back() : *near;
    if (!comparison.divergence || near == readings.end()) {
      comparison.divergence = {graph_.find(node.id), result.operation,
                               describe_difference(reading, computed, result.tolerance), near != readings.end()};
    }
    return contiguous(reading, computed.dtype);
  }

  BlobComparison comparison;

 private:
  /// Those with the node's sizes come last.
  static Tensors fitting(const BlobResult& result, const Tensor& computed) {
    Tensors readings;
    for (const Tensor& reading : result.readings) {
      if (reading.numel() != computed.numel() || is_floating(reading.dtype) != is_floating(computed.dtype)) continue;
      readings.insert(reading.sizes == computed.sizes ? readings.end() : readings.begin(),
                      reading.sizes == computed.sizes ? reading : reading.reshaped(computed.sizes));
    }
    return readings;
  }

  const Graph& graph_;
  std::unordered_map<NodeId, BlobResult> results_;
};

}  // namespace

BlobComparison compare_with_blob(const Bisection& partition, const OptionalArrays& inputs, const Program& program,
                                 const Delegate& delegate) {
  const History& history = partition.history();
  std::vector<BlobResult> results = results_of_blob(history, inputs, program, delegate);
  if (results.empty()) return {};
  NodeByNode nodes(history.last_graph(), std::move(results));
  const Evaluation evaluation =
      partition.observe(history.last_snapshot(), {.replace = std::bind_front(&NodeByNode::meet, &nodes)});
  nodes.comparison.is_complete = nodes.comparison.is_complete && !evaluation.obstacle;
  return nodes.comparison;
}

}  // namespace dimscope
