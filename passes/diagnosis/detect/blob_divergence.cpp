#include "passes/diagnosis/detect/blob_divergence.hpp"

#include <algorithm>
#include <map>

#include "model/base/error.hpp"
#include "passes/snapshots/disagreement.hpp"
#include "passes/snapshots/graph_traits.hpp"
#include "runtime/backends/backend.hpp"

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

std::optional<BlobDivergence> first_divergence(const std::vector<BlobResult>& results, const Graph& graph,
                                               const NodeSamples& samples) {
  std::map<std::string, std::vector<const Node*>> by_handle;
  for (const NodePtr& node : graph.nodes()) {
    const auto handle = node->extras.find("debug_handle");
    if (handle != node->extras.end() && samples.contains(node->id)) by_handle[handle->second].push_back(node.get());
  }
  const Tolerance tolerance = tolerance_for(graph).on_another_processor();
  for (const BlobResult& result : results) {
    std::vector<const Node*> nodes = by_handle[std::to_string(result.debug_handle)];
    std::erase_if(nodes, [&](const Node* node) {
      return element_count(samples.at(node->id).sizes) != result.readings.at(0).numel();
    });
    const auto gives_it = [&](const Node* node) {
      const Sample& expected = samples.at(node->id);
      return std::ranges::any_of(result.readings, [&](const Tensor& reading) {
        return tolerance.accepts(sample_of(reading.reshaped(expected.sizes)), expected);
      });
    };
    if (!nodes.empty() && std::ranges::none_of(nodes, gives_it)) return BlobDivergence{nodes.back(), result.node};
  }
  return std::nullopt;
}

}  // namespace

std::optional<BlobDivergence> find_blob_divergence(const Program& program, const Delegate& delegate, const Graph& graph,
                                                   const OptionalArrays& inputs, const NodeSamples& samples) {
  const Backend* backend = find_backend(delegate.backend);
  if (backend == nullptr || backend->look_inside == nullptr || !delegate.blob) return std::nullopt;
  try {
    return first_divergence(backend->look_inside(*delegate.blob, program, as_compiled(graph, inputs)), graph, samples);
  } catch (const std::runtime_error&) {
    return std::nullopt;  // The finding then says that it cannot name the node.
  }
}

}  // namespace dimscope
