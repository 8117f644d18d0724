#pragma once

#include <string>
#include <vector>

#include "model/diff/diff.hpp"

namespace dimscope {

/// The same change to one or more nodes of one operator. It points into a GraphDiff.
struct ChangeGroup {
  std::string op;       ///< As it was before, unless the nodes are new.
  FieldChange change;   ///< Nodes that came or went change in the field "node", from or to nothing.
  bool varies = false;  ///< Each node has values of its own, which `change` then lacks.
  bool is_telling = false;
  std::vector<const NodeChange*> nodes;
};

/// Layouts first, then values, operators and arguments, and bookkeeping last. Among equals, the largest first.
std::vector<ChangeGroup> group_changes(const GraphDiff& diff);

/// "aten::view became aten::view_copy", "aten::add.Tensor: val.dim_order (0,2,3,1) -> (0,1,2,3)".
std::string describe(const ChangeGroup& group);

/// The node's name, after that of the subgraph that holds it.
std::string scoped_name(const NodeChange& change);

}  // namespace dimscope
