#include "runtime/backends/xnnpack/backend.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>

#include "model/base/error.hpp"
#include "runtime/backends/xnnpack/blob_graph.hpp"
#include "runtime/backends/xnnpack/conventions.hpp"
#include "runtime/backends/xnnpack/delegate.hpp"
#include "runtime/backends/xnnpack/execute.hpp"
#include "runtime/backends/xnnpack/numbers.hpp"
#include "runtime/backends/xnnpack/shapes.hpp"

namespace dimscope::xnnpack {
namespace {

GraphPtr read_as_graph(const Bytes& bytes, const Program& program) { return blob_graph(read_blob(bytes, program)); }

/// How the blob chooses scales at run time, and rounds those of blocks, is its own affair.
Tolerance tolerance_of(const Blob& blob, const Operation& operation) {
  Tolerance tolerance = Tolerance::of_operator(DType::float32);
  std::vector<ValueId> values = operation.inputs;
  values.append_range(operation.outputs);
  for (const ValueId id : values) {
    const Datatype datatype = blob.values[id].datatype;
    tolerance.relative = std::max(tolerance.relative, Tolerance::of_operator(dtype_of(datatype)).relative);
    tolerance.is_quantized = tolerance.is_quantized || datatype == Datatype::qdint8 || datatype == Datatype::qbint4;
  }
  return tolerance;
}

/// Codes where they have one scale, and otherwise the numbers that they stand for.
Tensor as_stored(const Value& value, const Scaled& numbers) {
  if (value.datatype != Datatype::qint8 && value.datatype != Datatype::quint8) return numbers.real();
  Tensor codes = empty_tensor(dtype_of(value.datatype), numbers.units.sizes);
  store_argument(value, numbers, codes);
  return codes;
}

BlobResult result_of(const Blob& blob, const Operation& operation, const Scaled& numbers) {
  const Value& value = blob.values[operation.outputs[0]];
  BlobResult result{.operation = node_name(blob, operation),
                    .readings = {numbers.real()},
                    .tolerance = tolerance_of(blob, operation)};
  if (value.datatype == Datatype::qint8 || value.datatype == Datatype::quint8) {
    const double step = value.quantization.scale;
    const double lowest = (value.datatype == Datatype::qint8 ? -128 : 0) - value.quantization.zero_point;
    result.levels = {step, step * lowest, step * (lowest + 255)};
    result.readings.push_back(as_stored(value, numbers));
  }
  if (numbers.units.rank() == 4) {
    result.readings.append_range(Tensors(result.readings) | std::views::transform(as_nchw) |
                                 std::ranges::to<Tensors>());
  }
  return result;
}

/// A visitor may write several operations for a node, of which the last gives its result, or none.
std::map<std::size_t, NodeId> nodes_by_last_operation(const WrittenBlob& written) {
  std::map<std::size_t, NodeId> nodes;
  for (const Visit& visit : written.visits) {
    if (visit.written > 0U) nodes.try_emplace(*visit.written - 1, visit.node);
  }
  return nodes;
}

/// The blob lists dims in the order of memory.
Tensors inputs_for(const Blob& blob, const Tensors& arguments) {
  require_runnable(blob);
  if (arguments.size() != blob.inputs.size()) fail("the blob takes other inputs than its graph");
  Tensors inputs;
  for (const Tensor& argument : arguments) {
    inputs.push_back(argument.dim_order == channels_last_order(4) ? argument.permuted(argument.dim_order) : argument);
  }
  return inputs;
}

std::optional<Tensor> compute_node(const Bytes& bytes, const Program& program, const Tensors& arguments,
                                   const Node& node) {
  const Blob blob = read_blob(bytes, program);
  const Tensors inputs = inputs_for(blob, arguments);
  for (const auto& [port, input] : std::views::zip(blob.inputs, inputs)) {
    if (node.name == node_name(port)) return input;
  }
  for (ValueId id = 0; id < blob.values.size(); ++id) {
    if (node.name == constant_name(id)) return as_stored(blob.values[id], load_constant(blob.values[id]));
  }
  std::optional<Tensor> result;
  execute(blob, inputs, {}, [&](const Operation& operation, const Scaled& numbers) {
    if (node.name == node_name(blob, operation)) result = as_stored(blob.values[operation.outputs[0]], numbers);
  });
  return result;
}

std::vector<BlobResult> look_inside(const WrittenBlob& written, const Tensors& arguments) {
  const Blob blob = read_blob(written.bytes, written.program);
  const Tensors inputs = inputs_for(blob, arguments);
  const std::map<std::size_t, NodeId> nodes = nodes_by_last_operation(written);
  std::vector<BlobResult> results;
  execute(blob, inputs, {}, [&](const Operation& operation, const Scaled& numbers) {
    const auto node = nodes.find(&operation - blob.operations.data());
    if (node == nodes.end() || blob.values[operation.outputs[0]].datatype == Datatype::qdint8) return;
    results.push_back(result_of(blob, operation, numbers));
    results.back().node = node->second;
  });
  return results;
}

}  // namespace

constexpr Backend backend{.name = "XnnpackBackend",
                          .read_blob = read_as_graph,
                          .load = load_as_kernel,
                          .look_inside = look_inside,
                          .compute_node = compute_node,
                          .spell_out = spell_out,
                          .arena_padding = 64};

}  // namespace dimscope::xnnpack
