// After Brandes and Köpf: joins that do not cross tie items into vertical blocks, which are then packed side by side.
// Where they average four alignments, we take one, by priority, so that a model's main path is a straight line.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <tuple>
#include <vector>

#include "views/layout/grid.hpp"

namespace dimscope::layered {
namespace {

constexpr double vertex_gap = 22;
constexpr double trunk_gap = 14;
constexpr int relaxation_rounds = 2;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Adds a pair of places to those that are aligned, unless it shares an end with one or crosses one.
bool align(std::map<Index, Index>& aligned, Index upper, Index lower) {
  const auto next = aligned.lower_bound(upper);
  if (next != aligned.end() && (next->first == upper || next->second <= lower)) return false;
  if (next != aligned.begin() && std::prev(next)->second >= lower) return false;
  aligned.emplace_hint(next, upper, lower);
  return true;
}

/// The topmost item of each item's block.
std::vector<Index> find_blocks(const Grid& grid) {
  const auto priority = [&](const Join& join, std::size_t row) {
    const bool between_vertices = !grid.is_trunk(join.upper) && !grid.is_trunk(join.lower);
    return std::tuple(join.upper == join.lower, grid.is_on_spine(join, row), between_vertices,
                      grid.chain_above[join.upper] + grid.chain_below[join.lower]);
  };
  std::vector<Index> block(grid.items());
  std::ranges::iota(block, Index{0});
  std::vector<Index> place(grid.items());
  std::vector<Index> place_below(grid.items());
  std::vector<Join> joins;
  for (std::size_t row = 0; row + 1 < grid.rows.size(); ++row) {
    grid.note_places(row, place);
    grid.note_places(row + 1, place_below);
    joins = grid.joins[row];
    std::ranges::stable_sort(joins, std::greater{}, [&](const Join& join) { return priority(join, row); });
    std::map<Index, Index> aligned;
    for (const Join& join : joins) {
      if (align(aligned, place[join.upper], place_below[join.lower])) block[join.lower] = block[join.upper];
    }
  }
  return block;
}

struct Neighbour {
  Index block = 0;
  double distance = 0;  ///< The least, from middle to middle.
};

struct Block {
  std::vector<Neighbour> left;
  std::vector<Neighbour> right;
  std::vector<Index> joined;  ///< The blocks that its edges lead to.
  double x = 0;
};

std::vector<Block> relate_blocks(const Grid& grid, const std::vector<Index>& block_of, std::span<const Point> sizes) {
  const auto half = [&](Index item) { return grid.is_trunk(item) ? trunk_gap / 2 : (sizes[item].x + vertex_gap) / 2; };
  std::vector<Block> blocks(grid.items());
  for (const std::vector<Index>& row : grid.rows) {
    for (std::size_t i = 1; i < row.size(); ++i) {
      const double distance = half(row[i - 1]) + half(row[i]);
      blocks[block_of[row[i]]].left.push_back({block_of[row[i - 1]], distance});
      blocks[block_of[row[i - 1]]].right.push_back({block_of[row[i]], distance});
    }
  }
  for (const std::vector<Join>& joins : grid.joins) {
    for (const Join& join : joins) {
      const Index upper = block_of[join.upper];
      const Index lower = block_of[join.lower];
      if (upper == lower) continue;
      blocks[upper].joined.push_back(lower);
      blocks[lower].joined.push_back(upper);
    }
  }
  return blocks;
}

/// Blocks never cross, so "left of" has no cycle.
std::vector<Index> left_to_right(const std::vector<Block>& blocks, const std::vector<Index>& block_of) {
  std::vector<Index> order;
  std::vector<std::size_t> waiting(blocks.size());
  for (Index block = 0; block < blocks.size(); ++block) {
    waiting[block] = blocks[block].left.size();
    if (block_of[block] == block && waiting[block] == 0) order.push_back(block);
  }
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (const Neighbour& right : blocks[order[i]].right) {
      if (--waiting[right.block] == 0) order.push_back(right.block);
    }
  }
  return order;
}

double leftmost(const Block& block, const std::vector<Block>& blocks) {
  double x = -infinity;
  for (const Neighbour& left : block.left) x = std::max(x, blocks[left.block].x + left.distance);
  return x;
}

double rightmost(const Block& block, const std::vector<Block>& blocks) {
  double x = infinity;
  for (const Neighbour& right : block.right) x = std::min(x, blocks[right.block].x - right.distance);
  return x;
}

/// Moves a block as near to those that it is joined to as its neighbours allow.
void relax(Block& block, const std::vector<Block>& blocks) {
  if (block.joined.empty()) return;
  double sum = 0;
  for (const Index other : block.joined) sum += blocks[other].x;
  const double wanted = std::round(sum / static_cast<double>(block.joined.size()));
  block.x = std::max(leftmost(block, blocks), std::min(wanted, rightmost(block, blocks)));
}

void pack(std::vector<Block>& blocks, const std::vector<Index>& order) {
  const std::vector<Index> reversed(order.rbegin(), order.rend());
  for (const Index block : order) blocks[block].x = std::max(0.0, leftmost(blocks[block], blocks));
  for (const Index block : reversed) {
    if (!blocks[block].right.empty()) blocks[block].x = rightmost(blocks[block], blocks);
  }
  for (int round = 0; round < relaxation_rounds; ++round) {
    for (const Index block : order) relax(blocks[block], blocks);
    for (const Index block : reversed) relax(blocks[block], blocks);
  }
}

}  // namespace

std::vector<double> assign_columns(const Grid& grid, std::span<const Point> sizes) {
  const std::vector<Index> block_of = find_blocks(grid);
  std::vector<Block> blocks = relate_blocks(grid, block_of, sizes);
  pack(blocks, left_to_right(blocks, block_of));
  std::vector<double> x(grid.items());
  std::ranges::transform(block_of, x.begin(), [&](Index block) { return blocks[block].x; });
  return x;
}

}  // namespace dimscope::layered
