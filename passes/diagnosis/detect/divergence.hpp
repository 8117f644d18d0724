#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>

#include "passes/diagnosis/detect/bisection.hpp"

namespace dimscope {

using NodeSamples = std::unordered_map<NodeId, Sample>;

/// Runs one snapshot, and keeps a little of what each node gave.
NodeSamples sample_nodes(const Bisection& bisection, SnapshotId at);

/// Where in a graph a change of its results begins.
struct Divergence {
  NodeId node{};
  std::string edit;                       ///< What was done to it: "swapped the operands of sub".
  std::optional<std::string> difference;  ///< What it gives now, if it has a counterpart.
  /// Whether the node, its arguments or its weights changed. If not, it only magnifies the rounding of its inputs.
  bool is_edited = false;
  std::optional<double> sqnr;  ///< Of what it gives now, against its counterpart.
};

/// The first node of snapshot `after` that no longer computes what it did in snapshot `before`, and whose error lasts.
std::optional<Divergence> find_divergence(const Bisection& bisection, const ValueChange& change, SnapshotId before,
                                          SnapshotId after);

}  // namespace dimscope
