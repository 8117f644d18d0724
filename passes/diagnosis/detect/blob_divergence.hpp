#pragma once

#include <optional>
#include <string>

#include "model/program/program.hpp"
#include "passes/diagnosis/detect/divergence.hpp"

namespace dimscope {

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
