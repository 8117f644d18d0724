#pragma once

#include <cstdint>
#include <vector>

#include "model/graph.hpp"

namespace dimscope {

/// A graph's edges by node index, without repeats. An argument that names no node of the graph is left out.
struct Adjacency {
  using Indices = std::vector<std::uint32_t>;

  explicit Adjacency(const Graph& graph);

  std::vector<Indices> inputs;  ///< In operand order.
  std::vector<Indices> users;   ///< In graph order.
};

/// A placeholder that the caller feeds. Those of a branch or a loop body have no role, and count.
inline bool is_user_input(const Node& node) {
  return node.kind == NodeKind::placeholder && (node.role == InputRole::user_input || node.role == InputRole::none);
}

}  // namespace dimscope
