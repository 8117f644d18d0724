#pragma once

#include <functional>

#include "model/graph/recorded_operator.hpp"
#include "runtime/contract/call.hpp"

namespace dimscope {

/// A graph with no views, no mutation and no control flow: an operator's traced body, or a blob's.
struct FlatGraph {
  const Graph& graph;
  const NamedArrays& constants;
  const RecordedOperators* operators = nullptr;  ///< Those that it may call, beside ours.
  int depth = 0;                                 ///< Of bodies inside bodies.
};

using ResultCallback = std::function<void(const Node&, const Tensor&)>;

/// Where a node has a spec, its result gets that dtype, and must have those sizes. Throws a Refusal.
Tensors run_flat_graph(const FlatGraph& flat, const Tensors& inputs, const ResultCallback& on_result = {});

/// The placeholders that are no constants.
std::vector<const Node*> inputs_of_flat_graph(const Graph& graph);

}  // namespace dimscope
