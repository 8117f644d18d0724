#pragma once

#include <optional>
#include <string>

#include "model/program/program.hpp"
#include "passes/diagnosis/detect/bisection.hpp"

namespace dimscope {

/// A node that the blob computes otherwise than the graph that it was written from, on the same inputs.
struct BlobDivergence {
  const Node* node = nullptr;
  std::string operation;  ///< Its name in the blob: "softmax_3".
  std::string difference;
  bool is_slight = false;  ///< No more than lies between two approximations of one function.
};

struct BlobComparison {
  bool is_complete = false;  ///< We could run both, and had something to compare.
  std::optional<BlobDivergence> divergence;
};

/// Runs the partition's last graph with each node's result replaced by the blob's, up to the first that differs.
/// `delegate` is the one that the partition became.
BlobComparison compare_with_blob(const Bisection& partition, const OptionalArrays& inputs, const Program& program,
                                 const Delegate& delegate);

}  // namespace dimscope
