#include "views/layout/grid.hpp"

#include <algorithm>

namespace dimscope::layered {
namespace {

/// Gives a trunk to each vertex that has a user beyond the next row. Returns each vertex's trunk as an item.
std::vector<Index> add_trunks(Grid& grid, const Topology& topology, const Ranking& ranking) {
  std::vector<Index> reach = ranking.rank;
  for (std::size_t i = 0; i < topology.edges.size(); ++i) {
    const Edge& edge = topology.edges[i];
    if (!ranking.is_stub[i]) reach[edge.from] = std::max(reach[edge.from], ranking.rank[edge.to] - 1);
  }
  std::vector<Index> trunk_of(grid.vertices, none);
  for (Index vertex = 0; vertex < grid.vertices; ++vertex) {
    if (reach[vertex] == ranking.rank[vertex]) continue;
    const auto trunk = static_cast<Index>(grid.items());
    trunk_of[vertex] = trunk;
    grid.trunks.push_back({.source = vertex, .last_rank = reach[vertex]});
    for (Index rank = ranking.rank[vertex]; rank < reach[vertex]; ++rank) {
      grid.joins[rank].push_back({.upper = rank == ranking.rank[vertex] ? vertex : trunk, .lower = trunk});
      grid.rows[rank + 1].push_back(trunk);
    }
  }
  return trunk_of;
}

}  // namespace

Grid make_grid(const Topology& topology, const Ranking& ranking) {
  Grid grid{.vertices = topology.vertices};
  grid.rows.resize(ranking.ranks);
  grid.joins.resize(ranking.ranks);
  for (Index vertex = 0; vertex < grid.vertices; ++vertex) grid.rows[ranking.rank[vertex]].push_back(vertex);
  const std::vector<Index> trunk_of = add_trunks(grid, topology, ranking);

  std::vector<Index> operands(grid.vertices);
  std::vector<Index> seen(grid.vertices);
  for (const Edge& edge : topology.edges) ++operands[edge.to];
  for (std::size_t i = 0; i < topology.edges.size(); ++i) {
    const Edge& edge = topology.edges[i];
    const double operand = (seen[edge.to]++ + 0.5) / operands[edge.to] - 0.5;
    if (ranking.is_stub[i]) continue;
    const Index above = ranking.rank[edge.to] - 1;
    grid.joins[above].push_back({ranking.rank[edge.from] == above ? edge.from : trunk_of[edge.from], edge.to, operand});
  }
  return grid;
}

}  // namespace dimscope::layered
