#include "runtime/backends/tosa/backend.hpp"

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

#include "runtime/backends/spelling.hpp"
#include "runtime/backends/tosa/blob.hpp"
#include "runtime/backends/tosa/dialect.hpp"
#include "runtime/backends/tosa/folded_qparams.hpp"
#include "runtime/backends/tosa/operators.hpp"
#include "runtime/graphs/flat_graph.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/work/claim_limit.hpp"

namespace dimscope::tosa {
namespace {

GraphPtr read_as_graph(const Bytes& bytes, const Program& /*program*/) { return read_blob(bytes).graph; }

constexpr double room_for_patches = 32 << 20;

Blob read_runnable(const Bytes& bytes) {
  Blob blob = read_blob(bytes);
  if (blob.unsupported) cannot_tell(fmt::format("dimscope does not model {}", *blob.unsupported));
  return blob;
}

/// The blob takes each argument's memory as it lies. Its own sizes tell which order that was at the compile.
Tensor as_in_blob(const Tensor& argument, const TensorSpec& declared) {
  const Tensor in_memory = argument.permuted(argument.dim_order);
  if (in_memory.sizes == declared.sizes) return in_memory;
  if (argument.sizes == declared.sizes) return argument;
  require(argument.numel() == element_count(declared.sizes), "the blob has {} where its argument is {}",
          format_sizes(declared.sizes), format_sizes(argument.sizes));
  return in_memory.reshaped(declared.sizes);
}

/// Each element of a convolution's or a product's result takes about as many steps as the weight has for one channel.
Cost cost_of_blob(const Graph& graph) {
  Cost cost;
  for (const NodePtr& node : graph.nodes()) {
    const TensorSpec* result = node->spec.tensor();
    const auto count = static_cast<double>(result == nullptr ? 0 : element_count(result->sizes));
    const std::vector<NodeId> inputs = node->inputs();
    double steps = 1;
    if ((node->target.contains("CONV") || node->target == "tosa::MATMUL") && inputs.size() > 1 && count > 0 &&
        !result->sizes.empty()) {
      const auto weights = static_cast<double>(element_count(graph.find(inputs[1])->spec.tensor()->sizes));
      steps += weights / static_cast<double>(result->sizes.back()) * operations_per_term(DType::float64);
    }
    cost = {cost.operations + count * steps, std::max(cost.bytes, 4 * count * sizeof(double))};
  }
  return cost;
}

Tensors run(const Blob& blob, const Tensors& arguments, const ResultCallback& on_result = {}) {
  const std::vector<const Node*> placeholders = inputs_of_flat_graph(*blob.graph);
  require(placeholders.size() == arguments.size(), "the blob takes {} tensors, not {}", placeholders.size(),
          arguments.size());
  Tensors inputs;
  for (const auto& [node, argument] : std::views::zip(placeholders, arguments)) {
    const TensorSpec& declared = *node->spec.tensor();
    inputs.push_back(converted(as_in_blob(argument, declared), declared.dtype));
  }
  const ClaimLimit limit(16 * cost_of_blob(*blob.graph).bytes + room_for_patches);
  return run_flat_graph({*blob.graph, blob.constants}, inputs, on_result);
}

void run_call(const Blob& blob, const Call& call) {
  Tensors arguments;
  for (std::size_t i = 0; i + call.out_count() < call.args.size(); ++i) {
    arguments.push_back(call.tensor(static_cast<int>(i)));
  }
  const Tensors results = run(blob, arguments);
  require(results.size() == call.out_count(), "the blob gives {} tensors, not {}", results.size(), call.out_count());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Tensor& out = call.out(i);
    require(results[i].numel() == out.numel(), "the blob gives {} for {}", format_sizes(results[i].sizes),
            format_sizes(out.sizes));
    const Tensor in_memory = out.permuted(out.dim_order);
    const Tensor& room = results[i].sizes == out.sizes && results[i].sizes != in_memory.sizes ? out : in_memory;
    copy_elements(results[i].reshaped(room.sizes), room);
  }
}

Shapes declared_results(const Call& call) {
  Shapes shapes;
  for (std::size_t i = 0; i < call.out_count(); ++i) shapes.push_back(shape_of(call.out(i)));
  return shapes;
}

LoadedDelegate load(const Program& /*program*/, const Delegate& delegate, Release /*release*/) {
  std::shared_ptr<const Blob> blob;
  try {
    blob = std::make_shared<const Blob>(read_runnable(*delegate.blob));
  } catch (const Error& damage) {
    refuse(damage.what(), ErrorCode::invalid_program);
  }
  const auto is_quantized = [](const NodePtr& node) { return node->target == "tosa::RESCALE"; };
  return {.kernel = {.name = delegate.backend,
                     .infer = declared_results,
                     .run = [blob](const Call& call) { run_call(*blob, call); },
                     .extra_cost = [cost = cost_of_blob(*blob->graph)](const Call&) { return cost; }},
          .input_count = inputs_of_flat_graph(*blob->graph).size(),
          .node_count = blob->graph->size(),
          .is_quantized = std::ranges::any_of(blob->graph->nodes(), is_quantized)};
}

/// The tensor that a node's visitor writes last has the node's name.
std::vector<BlobResult> look_inside(const WrittenBlob& written, const Tensors& inputs) {
  std::unordered_map<std::string_view, const Node*> by_name;
  for (const NodePtr& node : written.graph.nodes()) by_name[node->name] = node.get();
  std::vector<BlobResult> results;
  run(read_runnable(written.bytes), inputs, [&](const Node& operation, const Tensor& values) {
    const auto found = by_name.find(operation.name);
    if (found == by_name.end() || found->second->val.tensor() == nullptr) return;
    const Node& node = *found->second;
    const DimOrder order = order_in_blob(node);
    Tensor reading = std::ssize(order) == values.rank() ? values.permuted(inverse_of(order)) : values;
    if (node.val.tensor()->dtype == DType::uint8) reading = converted(reading, DType::uint8);
    results.push_back({node.id,
                       fmt::format("its {}", short_operator_name(operation.target)),
                       {reading},
                       Tolerance::of_operator(values.dtype)});
  });
  return results;
}

std::optional<Tensor> compute_node(const Bytes& bytes, const Program& /*program*/, const Tensors& inputs,
                                   const Node& node) {
  const Blob blob = read_runnable(bytes);
  if (blob.constants.contains(node.constant)) return to_tensor(blob.constants.at(node.constant));
  std::optional<Tensor> result;
  run(blob, inputs, [&](const Node& operation, const Tensor& values) {
    if (operation.id == node.id) result = values;
  });
  return result;
}

GraphPtr spell_out(const Graph& graph, const Pipeline& pipeline) {
  const GraphPtr dialect = spell_out_dialect(graph, pipeline);
  const GraphPtr unfolded = unfold_qparams(dialect ? *dialect : graph, pipeline);
  return unfolded ? unfolded : dialect;
}

}  // namespace

constexpr Backend backend{.name = "TOSABackend",
                          .read_blob = read_as_graph,
                          .load = load,
                          .look_inside = look_inside,
                          .compute_node = compute_node,
                          .spell_out = spell_out,
                          .find_operator = find_operator};

}  // namespace dimscope::tosa
