#pragma once

#include <optional>
#include <string>

#include "model/program.hpp"
#include "passes/values/divergence.hpp"

// What we know of XNNPACK's backend: the meaning that its passes move into meta keys, and the blob that it writes.

namespace dimscope {

/// The node's result after the activation that FuseActivationPass folded into it. Absent if it folded none.
std::optional<Tensor> with_fused_activation(const Node& node, const Tensor& result);

/// A node that the blob computes otherwise than the graph that it was written from.
struct BlobDivergence {
  const Node* node = nullptr;
  std::string operation;  ///< Its name in the blob: "softmax_3".
};

/// The first one, for these inputs of `graph`, which gave `samples`. Only floating-point results are compared.
/// Absent if there is none, or if we cannot run the blob.
std::optional<BlobDivergence> find_blob_divergence(const Program& program, const Delegate& delegate, const Graph& graph,
                                                   const OptionalArrays& inputs, const NodeSamples& samples);

}  // namespace dimscope
