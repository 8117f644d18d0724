#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

#include "views/layout/geometry.hpp"

// A layered layout of plain vertices and edges, in two steps: `rank_vertices`, then `place_vertices`.
// Both are deterministic, take near-linear time and never recurse.
namespace dimscope::layered {

using Index = std::uint32_t;
inline constexpr Index none = UINT32_MAX;

struct Edge {
  Index from = 0;
  Index to = 0;
  bool minor = false;  ///< Not worth a long line.

  bool operator==(const Edge&) const = default;
};

/// Vertices are numbered in topological order. An edge that goes against it becomes a stub.
struct Topology {
  Index vertices = 0;
  std::vector<Edge> edges;    ///< Each vertex's incoming edges in operand order. No pair twice.
  std::vector<Index> inputs;  ///< The vertices that the flow starts from, unlike weights.

  bool operator==(const Topology&) const = default;
};

struct Ranking {
  std::vector<Index> rank;    ///< For each vertex.
  std::vector<bool> is_stub;  ///< For each edge: it is too long to draw, so its end should name its start.
  Index ranks = 0;
};

/// By longest path from the main input. Whatever does not descend from that sinks to just above its first user.
Ranking rank_vertices(const Topology& topology);

/// The vertical line that carries a value past some rows. All of the value's users share it.
struct Trunk {
  Index source = 0;
  Index last_rank = 0;
  double x = 0;
};

/// The piece of an edge between one row and the next.
struct Link {
  Index source = 0;     ///< The vertex whose value it carries.
  Index target = none;  ///< `none` where it leads into a trunk.
  double from_x = 0;
  double to_x = 0;
};

/// One rank. Its lists are sorted by x, so that a binary search finds what is in view.
struct Row {
  double top = 0;
  double exit = 0;  ///< Where its links start: below its tallest vertex and the room for labels.
  std::vector<Index> vertices;
  std::vector<Trunk> trunks;
  std::vector<Link> links;            ///< To the next row, by `to_x`.
  std::vector<Index> links_by_start;  ///< Into `links`, by `from_x`.
};

struct Layout {
  std::vector<Rect> boxes;  ///< For each vertex.
  /// For each vertex, where its trunk runs if it has one.
  std::vector<std::optional<double>> trunk_x;
  std::vector<Row> rows;
  Point size;  ///< Everything lies between the origin and this.
  std::size_t crossings = 0;

  /// The rows that reach between the two heights, their links included: the first, and one past the last.
  [[nodiscard]] std::pair<Index, Index> rows_between(double top, double bottom) const;
  [[nodiscard]] std::optional<Index> vertex_at(Point point) const;
};

/// Where a vertex and its trunk were in an earlier layout.
struct Hint {
  std::optional<double> x;
  std::optional<double> trunk_x;
};

/// `sizes` has an entry for each vertex, and so has `hints` unless it is empty. Vertices keep the order of their hints
/// unless that tangles the drawing. Returns nothing only if stopped.
std::optional<Layout> place_vertices(const Topology& topology, const Ranking& ranking, std::span<const Point> sizes,
                                     std::span<const Hint> hints = {}, const std::stop_token& stop = {});

}  // namespace dimscope::layered
