#include "runtime/backends/xnnpack/backend.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <string>

#include "model/base/error.hpp"
#include "runtime/backends/xnnpack/blob_graph.hpp"
#include "runtime/backends/xnnpack/delegate.hpp"
#include "runtime/backends/xnnpack/execute.hpp"
#include "runtime/backends/xnnpack/numbers.hpp"
#include "runtime/backends/xnnpack/shapes.hpp"
#include "runtime/evaluate.hpp"

namespace dimscope::xnnpack {
namespace {

GraphPtr read_as_graph(const Bytes& bytes, const Program& program) { return blob_graph(read_blob(bytes, program)); }

/// One node may become several operations with its debug handle. The last gives its result.
std::vector<const Operation*> float_results(const Blob& blob) {
  std::map<std::uint32_t, const Operation*> last_with_handle;
  for (const Operation& operation : blob.operations) last_with_handle[operation.debug_handle] = &operation;
  std::vector<const Operation*> found;
  for (const Operation& operation : blob.operations) {
    const bool is_float = is_floating(dtype_of(blob.values[operation.outputs[0]].datatype));
    if (is_float && last_with_handle[operation.debug_handle] == &operation) found.push_back(&operation);
  }
  return found;
}

/// Runs the blob with these operations' results as its outputs.
Tensors results_of(Blob blob, const std::vector<const Operation*>& operations, const Tensors& inputs) {
  if (inputs.size() != blob.inputs.size()) fail("the blob takes other inputs than its graph");
  std::vector<Dims> input_dims;
  for (const Tensor& input : inputs) input_dims.push_back(input.sizes);
  const std::vector<Dims> dims = propagate_shapes(blob, input_dims);
  Tensors results;
  blob.outputs.clear();
  for (const Operation* operation : operations) {
    blob.outputs.push_back({.value = operation->outputs[0]});
    results.push_back(empty_tensor(DType::float32, dims[operation->outputs[0]]));
  }
  execute(blob, inputs, results);
  return results;
}

std::vector<BlobResult> look_inside(const Bytes& bytes, const Program& program, const Tensors& arguments) {
  const Blob blob = read_blob(bytes, program);
  require_runnable(blob);
  Tensors inputs;  // The blob lists dims in the order of memory.
  for (const Tensor& argument : arguments) {
    inputs.push_back(argument.dim_order == channels_last_order(4) ? argument.permuted(argument.dim_order) : argument);
  }
  const std::vector<const Operation*> operations = float_results(blob);
  const Tensors tensors = results_of(blob, operations, inputs);
  std::vector<BlobResult> results;
  for (const auto& [operation, tensor] : std::views::zip(operations, tensors)) {
    results.push_back({node_name(blob, *operation), operation->debug_handle, {tensor}});
    if (tensor.rank() == 4) results.back().readings.push_back(as_nchw(tensor));
  }
  return results;
}

/// FuseActivationPass removes a relu or a hardtanh, and leaves its bounds on the node before it.
std::optional<Tensor> with_fused_activation(const Node& node, const Tensor& result) {
  // Passes copy a node's meta to the nodes that they put round it, where the key means nothing.
  constexpr std::array<std::string_view, 5> fusible = {"add", "convolution", "linear", "mul", "sub"};
  const auto lowest = node.extras.find("XNN_FUSED_ACTIVATION.output_min");
  const auto highest = node.extras.find("XNN_FUSED_ACTIVATION.output_max");
  if (lowest == node.extras.end() || !std::ranges::contains(fusible, short_operator_name(node.target))) {
    return std::nullopt;
  }
  if (highest == node.extras.end()) fail("its fused activation has no upper bound");
  const auto number = [](const std::string& text) { return Scalar(std::strtod(text.c_str(), nullptr)); };
  return evaluate(*find_kernel("aten::clamp"), {result, number(lowest->second), number(highest->second)}).at(0);
}

}  // namespace

constexpr Backend backend{.name = "XnnpackBackend",
                          .read_blob = read_as_graph,
                          .load = load_as_kernel,
                          .look_inside = look_inside,
                          .node_meaning = with_fused_activation,
                          .arena_padding = 64};

}  // namespace dimscope::xnnpack
