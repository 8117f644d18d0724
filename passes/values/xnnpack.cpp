#include "passes/values/xnnpack.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <ranges>
#include <stdexcept>

#include "model/error.hpp"
#include "passes/values/graph_traits.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/xnnpack/execute.hpp"
#include "runtime/xnnpack/shapes.hpp"

namespace dimscope {
namespace {

using xnnpack::Blob;
using xnnpack::Operation;

/// From text such as "OutputMinMax(output_min: 0, output_max: +inf)".
std::optional<double> number_after(const std::string& text, std::string_view label) {
  const std::size_t at = text.find_first_of("+-0123456789i", std::min(text.find(label), text.size()) + label.size());
  return at == std::string::npos ? std::nullopt : std::optional(std::strtod(text.c_str() + at, nullptr));
}

/// The blob lists dims in the order of memory.
Tensors as_blob_inputs(const Graph& graph, const OptionalArrays& inputs) {
  Tensors tensors;
  for (const NodePtr& node : graph.nodes()) {
    if (!takes_argument(*node)) continue;
    if (tensors.size() == inputs.size() || !inputs[tensors.size()]) fail("an input is no tensor");
    const Tensor tensor = to_tensor(*inputs[tensors.size()]);
    const TensorVal* val = node->val.tensor();
    const bool is_nhwc = val != nullptr && val->dim_order == channels_last_order(4);
    tensors.push_back(is_nhwc ? tensor.permuted(val->dim_order) : tensor);
  }
  return tensors;
}

/// One node may become several operations with its debug handle. The last gives its result.
std::vector<const Operation*> float_results(const Blob& blob) {
  std::map<std::uint32_t, const Operation*> last_with_handle;
  for (const Operation& operation : blob.operations) last_with_handle[operation.debug_handle] = &operation;
  std::vector<const Operation*> found;
  for (const Operation& operation : blob.operations) {
    const bool is_float = is_floating(xnnpack::dtype_of(blob.values[operation.outputs[0]].datatype));
    if (is_float && last_with_handle[operation.debug_handle] == &operation) found.push_back(&operation);
  }
  return found;
}

/// Runs the blob with these operations' results as its outputs.
Tensors results_of(Blob blob, const std::vector<const Operation*>& operations, const Tensors& inputs) {
  if (inputs.size() != blob.inputs.size()) fail("the blob takes other inputs than its graph");
  std::vector<Dims> input_dims;
  for (const Tensor& input : inputs) input_dims.push_back(input.sizes);
  const std::vector<Dims> dims = xnnpack::propagate_shapes(blob, input_dims);
  Tensors results;
  blob.outputs.clear();
  for (const Operation* operation : operations) {
    blob.outputs.push_back({.value = operation->outputs[0]});
    results.push_back(empty_tensor(DType::float32, dims[operation->outputs[0]]));
  }
  xnnpack::execute(blob, inputs, results);
  return results;
}

/// Whether the blob's result is the node's, as it lies or in NHWC.
bool agrees(const Tensor& result, const Sample& expected, const Tolerance& tolerance) {
  const auto is_it = [&](const Tensor& tensor) { return tolerance.accepts(sample_of(tensor), expected); };
  return is_it(result.reshaped(expected.sizes)) || (result.rank() == 4 && is_it(xnnpack::as_nchw(result)));
}

std::optional<BlobDivergence> first_divergence(const Blob& blob, const Graph& graph, const OptionalArrays& inputs,
                                               const NodeSamples& samples) {
  std::map<std::string, std::vector<const Node*>> by_handle;
  for (const NodePtr& node : graph.nodes()) {
    const auto handle = node->extras.find("debug_handle");
    if (handle != node->extras.end() && samples.contains(node->id)) by_handle[handle->second].push_back(node.get());
  }
  const Tolerance tolerance = tolerance_for(graph).of_delegate();
  const std::vector<const Operation*> operations = float_results(blob);
  const Tensors results = results_of(blob, operations, as_blob_inputs(graph, inputs));
  for (const auto& [operation, result] : std::views::zip(operations, results)) {
    std::vector<const Node*> nodes = by_handle[std::to_string(operation->debug_handle)];
    std::erase_if(nodes, [&](const Node* node) { return element_count(samples.at(node->id).sizes) != result.numel(); });
    const auto gives_it = [&](const Node* node) { return agrees(result, samples.at(node->id), tolerance); };
    if (nodes.empty() || std::ranges::any_of(nodes, gives_it)) continue;
    return BlobDivergence{nodes.back(), xnnpack::node_name(blob, *operation)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Tensor> with_fused_activation(const Node& node, const Tensor& result) {
  // Passes copy a node's meta to the nodes that they put round it, where the key means nothing.
  constexpr std::array<std::string_view, 5> fusible = {"add", "convolution", "linear", "mul", "sub"};
  const auto fused = node.extras.find("XNN_FUSED_ACTIVATION");
  if (fused == node.extras.end() || !std::ranges::contains(fusible, short_operator_name(node.target))) {
    return std::nullopt;
  }
  const std::optional<double> lowest = number_after(fused->second, "output_min");
  const std::optional<double> highest = number_after(fused->second, "output_max");
  if (!lowest || !highest) fail("we cannot read its fused activation");
  return evaluate(*find_kernel("aten::clamp"), {result, Scalar(*lowest), Scalar(*highest)}).at(0);
}

std::optional<BlobDivergence> find_blob_divergence(const Program& program, const Delegate& delegate, const Graph& graph,
                                                   const OptionalArrays& inputs, const NodeSamples& samples) {
  if (delegate.backend != xnnpack::backend_name || !delegate.blob) return std::nullopt;
  try {
    const Blob blob = xnnpack::read_blob(*delegate.blob, program);
    xnnpack::require_runnable(blob);
    return first_divergence(blob, graph, inputs, samples);
  } catch (const std::runtime_error&) {
    return std::nullopt;  // The finding then says that it cannot name the node.
  }
}

}  // namespace dimscope
