#include "passes/accuracy/half_precision.hpp"

#include <cmath>
#include <unordered_map>

#include "passes/snapshots/callers_quantization.hpp"
#include "passes/snapshots/graph_traits.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

using HalfNodes = std::unordered_map<NodeId, HalfOverflow>;

HalfNodes nodes_in_half(const TracedCompile& compile) {
  const Graph& graph = compile.audit.snapshot(compile.audit.last_snapshot());
  HalfNodes nodes;
  for (const NodePtr& call : graph.nodes()) {
    const Delegate* delegate = call->target == targets::delegate ? compile.delegate_of(call->id) : nullptr;
    const Backend* backend = delegate == nullptr ? nullptr : find_backend(delegate->backend);
    if (backend == nullptr || backend->computes_in_half == nullptr || !backend->computes_in_half(*delegate)) continue;
    const Node* lowered = first_input(*call, graph);
    const GraphPtr partition = lowered == nullptr ? nullptr : graph.subgraph_of(*lowered);
    if (!partition) continue;
    for (const NodePtr& node : partition->nodes()) nodes[node->id] = {node.get(), delegate->backend};
  }
  return nodes;
}

/// A mask's stand-in for infinity, such as the least float32, does its job as a real one.
std::optional<double> beyond_half(const Tensor& tensor) {
  constexpr double stands_for_infinity = 1e30;
  if (tensor.dtype != DType::float32) return std::nullopt;
  for (const float value : Values<float>(tensor)) {
    if (std::abs(value) > largest_half && std::abs(value) < stands_for_infinity) return value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<HalfOverflow> first_half_overflow(const TracedCompile& compile, const OptionalArrays& inputs) {
  const HalfNodes nodes = nodes_in_half(compile);
  if (nodes.empty()) return std::nullopt;
  std::optional<HalfOverflow> first;
  const auto look = [&](const Node& node, const Tensor& tensor) {
    const auto found = nodes.find(node.id);
    const std::optional<double> value = first || found == nodes.end() ? std::nullopt : beyond_half(tensor);
    if (value) first = {found->second.node, found->second.backend, *value};
  };
  const SnapshotId last = compile.audit.last_snapshot();
  evaluate_snapshot(compile.audit.snapshot(last), compile.audit.trace(),
                    CallersQuantization(compile.audit).inputs_for(last, inputs),
                    {.on_result = look, .may_go_on = [&] { return !first; }});
  return first;
}

}  // namespace dimscope
