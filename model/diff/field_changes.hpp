#pragma once

#include <vector>

#include "model/diff/diff.hpp"
#include "model/diff/matching.hpp"
#include "model/graph/graph.hpp"

namespace dimscope {

/// The two graphs that a pair of nodes belongs to.
struct DiffContext {
  const Graph& before;
  const Graph& after;
  const MatchOptions& options;
  const NodeMatching* matching = nullptr;  ///< Without one, equal ids match.
  /// One graph has only vals and the other only specs: an exported graph and a program.
  bool across_levels = false;
};

/// Moves the incidental changes to the end.
void put_notable_first(std::vector<FieldChange>& changes);

/// What differs between two nodes that stand for each other, layouts first.
std::vector<FieldChange> field_changes(const Node& before, const Node& after, const DiffContext& context);

}  // namespace dimscope
