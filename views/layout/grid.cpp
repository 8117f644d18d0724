#include "views/layout/grid.hpp"

#include <algorithm>
#include <numeric>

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

/// Connected components, by union and find. The largest is 0; any other is one more than its first vertex.
std::vector<Index> find_parts(const Topology& topology, const Ranking& ranking) {
  std::vector<Index> first(topology.vertices);
  std::ranges::iota(first, Index{0});
  const auto find = [&](Index vertex) {
    while (first[vertex] != vertex) vertex = first[vertex] = first[first[vertex]];
    return vertex;
  };
  for (std::size_t i = 0; i < topology.edges.size(); ++i) {
    if (ranking.is_stub[i]) continue;
    const auto [low, high] = std::minmax({find(topology.edges[i].from), find(topology.edges[i].to)});
    first[high] = low;
  }
  std::vector<Index> size(topology.vertices);
  for (Index vertex = 0; vertex < topology.vertices; ++vertex) ++size[first[vertex] = find(vertex)];
  const auto largest = static_cast<Index>(std::ranges::max_element(size) - size.begin());
  for (Index& part : first) part = part == largest ? 0 : part + 1;
  return first;
}

void measure_chains(Grid& grid) {
  const auto joins_vertices = [&](const Join& join) {
    return !grid.is_trunk(join.upper) && !grid.is_trunk(join.lower);
  };
  std::vector<Index>& above = grid.chain_above;
  std::vector<Index>& below = grid.chain_below;
  above.resize(grid.items());
  below.resize(grid.items());
  for (std::size_t row = 0; row < grid.joins.size(); ++row) {
    for (const Join& join : grid.joins[row]) {
      if (joins_vertices(join)) above[join.lower] = std::max(above[join.lower], above[join.upper] + 1);
    }
    for (const Join& join : grid.joins[grid.joins.size() - 1 - row]) {
      if (joins_vertices(join)) below[join.upper] = std::max(below[join.upper], below[join.lower] + 1);
    }
  }
}

/// Walks up from the end of the longest chain. Of branches that are equally long it takes the middle one.
void find_spine(Grid& grid, const Ranking& ranking) {
  const std::vector<Index>& above = grid.chain_above;
  grid.spine.assign(grid.rows.size(), none);
  // Of several ends, the last is the graph's output.
  auto vertex = static_cast<Index>(above.rend() - std::max_element(above.rend() - grid.vertices, above.rend()) - 1);
  for (Index row = ranking.rank[vertex];; --row) {
    grid.spine[row] = vertex;
    if (above[vertex] == 0) return;
    std::vector<Index> branches;
    for (const Join& join : grid.joins[row - 1]) {
      const bool leads_here = join.lower == vertex && !grid.is_trunk(join.upper);
      if (leads_here && above[join.upper] + 1 == above[vertex]) branches.push_back(join.upper);
    }
    vertex = branches[branches.size() / 2];
  }
}

}  // namespace

Grid make_grid(const Topology& topology, const Ranking& ranking) {
  Grid grid{.vertices = topology.vertices, .part = find_parts(topology, ranking)};
  grid.rows.resize(ranking.ranks);
  grid.joins.resize(ranking.ranks);
  for (Index vertex = 0; vertex < grid.vertices; ++vertex) grid.rows[ranking.rank[vertex]].push_back(vertex);
  const std::vector<Index> trunk_of = add_trunks(grid, topology, ranking);
  for (std::vector<Index>& row : grid.rows) {
    std::ranges::sort(row, {}, [&](Index item) { return std::pair(grid.part_of(item), item); });
  }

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
  measure_chains(grid);
  find_spine(grid, ranking);
  return grid;
}

}  // namespace dimscope::layered
