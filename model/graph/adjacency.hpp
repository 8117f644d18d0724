#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/graph/graph.hpp"

namespace dimscope {

/// A list of node indices for each node, all in one block of memory.
struct IndexLists {
  std::vector<std::uint32_t> starts;  ///< Into `items`, for each list and for the end of the last.
  std::vector<std::uint32_t> items;

  std::span<const std::uint32_t> operator[](std::size_t list) const {
    return std::span(items).subspan(starts[list], starts[list + 1] - starts[list]);
  }
};

/// A graph's edges by node index, without repeats. An argument that names no node of the graph is left out.
struct Adjacency {
  explicit Adjacency(const Graph& graph);

  IndexLists inputs;  ///< In operand order.
  IndexLists users;   ///< In graph order.
};

/// A placeholder that the caller feeds. Those of a branch or a loop body have no role, and count.
inline bool is_user_input(const Node& node) {
  return node.kind == NodeKind::placeholder && (node.role == InputRole::user_input || node.role == InputRole::none);
}

}  // namespace dimscope
