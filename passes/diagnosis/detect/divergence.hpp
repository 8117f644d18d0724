#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>

#include "passes/diagnosis/detect/bisection.hpp"

namespace dimscope {

using NodeSamples = std::unordered_map<NodeId, Sample>;

/// Runs one state, and keeps a little of what each node gave.
NodeSamples sample_nodes(const Bisection& bisection, std::size_t state);

/// Where in a graph a change of its results begins.
struct Divergence {
  NodeId node{};
  std::string edit;        ///< What was done to it: "swapped the operands of sub".
  std::string difference;  ///< What it gives now. Empty if it has no counterpart.
  /// Whether the node, its arguments or its weights changed. If not, it only magnifies the rounding of its inputs.
  bool is_edited = false;
  std::optional<double> sqnr;  ///< Of what it gives now, against its counterpart.
};

/// The first node of state `after` that no longer computes what it did in state `before`, and whose error lasts.
std::optional<Divergence> find_divergence(const Bisection& bisection, const ValueChange& change, std::size_t before,
                                          std::size_t after);

}  // namespace dimscope
