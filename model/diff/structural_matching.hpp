#pragma once

#include "model/diff/matching.hpp"
#include "model/graph/graph.hpp"

namespace dimscope {

/// Extends `matching` to the nodes that compute the same thing, or stand in the same place among matched ones.
void match_by_structure(const Graph& before, const Graph& after, const MatchOptions& options, NodeMatching& matching);

}  // namespace dimscope
