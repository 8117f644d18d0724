#pragma once

#include <cstddef>
#include <span>
#include <stop_token>
#include <vector>

#include "views/layout/layered.hpp"

// What the steps of `place_vertices` hand to each other.
namespace dimscope::layered {

/// Joins an item of one row to an item of the next. A trunk that goes on is joined to itself.
struct Join {
  Index upper = 0;
  Index lower = 0;
  double operand = 0;  ///< Between -0.5 for the lower item's first operand and 0.5 for its last.
};

/// Items in rows. The first items are the vertices; the rest are trunks, each of which is in every row that it passes.
/// Two trunks stand in the same order in every row that they share, so each can be one straight line.
struct Grid {
  Index vertices = 0;
  std::vector<Trunk> trunks;             ///< Item `vertices + i` is trunk `i`.
  std::vector<std::vector<Index>> rows;  ///< From left to right.
  std::vector<std::vector<Join>> joins;  ///< From each row to the next.
  /// For each vertex. Parts that no drawn edge joins stand side by side in this order, the largest first.
  std::vector<Index> part;
  std::vector<Index>
      chain_above;  ///< For each item, the longest chain of vertices in consecutive rows that ends there.
  std::vector<Index> chain_below;  ///< Likewise for one that starts there.
  /// For each row, its vertex on the longest chain of all, or `none`. No trunk crosses this, so it can be straight.
  std::vector<Index> spine;

  [[nodiscard]] std::size_t items() const { return vertices + trunks.size(); }
  [[nodiscard]] bool is_trunk(Index item) const { return item >= vertices; }
  /// The vertex whose value the item is or carries.
  [[nodiscard]] Index source_of(Index item) const { return is_trunk(item) ? trunks[item - vertices].source : item; }
  [[nodiscard]] Index part_of(Index item) const { return part[source_of(item)]; }
  [[nodiscard]] bool is_on_spine(const Join& join, std::size_t row) const {
    return join.upper == spine[row] && join.lower == spine[row + 1];
  }
  /// Writes each item's place in the row to `place`, which has an entry for every item.
  void note_places(std::size_t row, std::vector<Index>& place) const {
    for (Index i = 0; i < rows[row].size(); ++i) place[rows[row][i]] = i;
  }
};

Grid make_grid(const Topology& topology, const Ranking& ranking);

/// Orders each row. Returns the number of crossings.
std::size_t order_rows(Grid& grid, std::span<const Hint> hints, const std::stop_token& stop);

/// The middle of each item, with the longest chain in one straight line.
std::vector<double> assign_columns(const Grid& grid, std::span<const Point> sizes);

}  // namespace dimscope::layered
