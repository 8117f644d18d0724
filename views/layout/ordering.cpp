// A row with a single item cuts the drawing in two, and each section between such rows is ordered by itself.
// So an edit in one block of a model moves nothing in another.
#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "views/layout/grid.hpp"

namespace dimscope::layered {
namespace {

constexpr int most_sweeps = 6;
constexpr double no_key = std::numeric_limits<double>::quiet_NaN();

using Rows = std::vector<std::vector<Index>>;

/// Rows `first` to `last`, inclusive.
struct Section {
  Index first = 0;
  Index last = 0;
};

struct Mean {
  double sum = 0;
  Index count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  [[nodiscard]] double value() const { return sum / count; }
};

/// Pairs that are out of order, counted with a Fenwick tree. Every value is below `bound`.
std::size_t count_inversions(const std::vector<std::pair<Index, Index>>& pairs, std::size_t bound) {
  std::vector<Index> tree(bound + 1);
  std::size_t inversions = 0;
  for (std::size_t seen = 0; seen < pairs.size(); ++seen) {
    std::size_t not_greater = 0;
    for (Index i = pairs[seen].second + 1; i > 0; i &= i - 1) not_greater += tree[i];
    inversions += seen - not_greater;
    for (Index i = pairs[seen].second + 1; i <= bound; i += i & (~i + 1)) ++tree[i];
  }
  return inversions;
}

class Orderer {
 public:
  Orderer(Grid& grid, std::span<const Hint> hints)
      : grid_(grid), hints_(hints), place_(grid.items()), place_below_(grid.items()), mean_(grid.items()) {
    if (!hints.empty()) derive_keys();
  }

  std::size_t order(Section section) {
    const std::size_t fresh = order_afresh(section);
    if (hints_.empty()) return fresh;
    Rows fresh_rows = rows_of(section);
    const double hinted_share = order_by_hints(section);
    const std::size_t hinted = crossings(section);
    // After a small edit, keeping still is worth a few crossings.
    const std::size_t allowance = hinted_share >= 0.75 ? 2 + fresh / 2 : 0;
    if (hinted_share > 0 && hinted <= fresh + allowance && !trunk_crosses_spine(section)) return hinted;
    restore(section, std::move(fresh_rows));
    return fresh;
  }

 private:
  [[nodiscard]] Rows rows_of(Section section) const {
    return {grid_.rows.begin() + section.first, grid_.rows.begin() + section.last + 1};
  }

  void restore(Section section, Rows rows) { std::ranges::move(rows, grid_.rows.begin() + section.first); }

  std::size_t crossings(Section section) {
    std::size_t total = 0;
    std::vector<std::pair<Index, Index>> ends;
    for (Index row = section.first; row < section.last; ++row) {
      if (grid_.rows[row].size() < 2 || grid_.rows[row + 1].size() < 2) continue;
      grid_.note_places(row, place_);
      grid_.note_places(row + 1, place_below_);
      ends.clear();
      for (const Join& join : grid_.joins[row]) ends.emplace_back(place_[join.upper], place_below_[join.lower]);
      std::ranges::sort(ends);
      total += count_inversions(ends, grid_.rows[row + 1].size());
    }
    return total;
  }

  [[nodiscard]] bool spine_goes_on(Index row) const { return grid_.spine[row] != none && grid_.spine[row + 1] != none; }

  bool trunk_crosses_spine(Section section) {
    for (Index row = section.first; row < section.last; ++row) {
      if (!spine_goes_on(row)) continue;
      grid_.note_places(row, place_);
      grid_.note_places(row + 1, place_below_);
      const auto crosses = [&](const Join& join) {
        return join.upper == join.lower && (place_[join.upper] < place_[grid_.spine[row]]) !=
                                               (place_below_[join.lower] < place_below_[grid_.spine[row + 1]]);
      };
      if (std::ranges::any_of(grid_.joins[row], crosses)) return true;
    }
    return false;
  }

  /// Sorts the items that have a mean among the places that they hold. The others stay where they are.
  void sort_by_mean(std::vector<Index>& row) {
    movable_.clear();
    std::ranges::copy_if(row, std::back_inserter(movable_), [&](Index item) { return mean_[item].count > 0; });
    const auto mean_of = [&](Index item) { return mean_[item].value(); };
    if (!std::ranges::is_sorted(movable_, {}, mean_of)) std::ranges::stable_sort(movable_, {}, mean_of);
    auto next = movable_.begin();
    for (Index& item : row) {
      if (mean_[item].count > 0) item = *next++;
    }
    for (const Index item : movable_) mean_[item] = {};
  }

  void sweep_down(Section section) {
    for (Index row = section.first; row < section.last; ++row) {
      grid_.note_places(row, place_);
      for (const Join& join : grid_.joins[row]) mean_[join.lower].add(place_[join.upper]);
      if (spine_goes_on(row)) mean_[grid_.spine[row + 1]] = {static_cast<double>(place_[grid_.spine[row]]), 1};
      sort_by_mean(grid_.rows[row + 1]);
    }
  }

  /// A trunk that goes on follows only itself, and so does the spine, which is what keeps them from crossing.
  void sweep_up(Section section, double operand_weight) {
    for (Index row = section.last; row-- > section.first;) {
      grid_.note_places(row + 1, place_);
      for (const Join& join : grid_.joins[row]) {
        const bool branches_off = grid_.is_trunk(join.upper) && join.upper != join.lower &&
                                  grid_.trunks[join.upper - grid_.vertices].last_rank > row;
        if (!branches_off) mean_[join.upper].add(place_[join.lower] + join.operand * operand_weight);
      }
      if (spine_goes_on(row)) mean_[grid_.spine[row]] = {static_cast<double>(place_[grid_.spine[row + 1]]), 1};
      sort_by_mean(grid_.rows[row]);
    }
  }

  /// Starts from operand order, and keeps a sweep only if crossings fall.
  std::size_t order_afresh(Section section) {
    sweep_up(section, 1);
    std::size_t fewest = crossings(section);
    if (fewest == 0) return 0;
    Rows best = rows_of(section);
    for (int sweep = 0; sweep < most_sweeps && fewest > 0; ++sweep) {
      if (sweep % 2 == 0) {
        sweep_down(section);
      } else {
        sweep_up(section, 0);
      }
      if (const std::size_t now = crossings(section); now < fewest) {
        fewest = now;
        best = rows_of(section);
      }
    }
    restore(section, std::move(best));
    return fewest;
  }

  [[nodiscard]] std::optional<double> hint_of(Index item) const {
    const Hint& hint = hints_[grid_.source_of(item)];
    return grid_.is_trunk(item) ? hint.trunk_x : hint.x;
  }

  /// An item with no hint starts above its first user, on its operand's side; failing that, below its input.
  void derive_keys() {
    for (Index item = 0; item < grid_.items(); ++item) key_.push_back(hint_of(item).value_or(no_key));
    for (std::size_t row = grid_.rows.size(); row-- > 0;) {
      for (const Join& join : grid_.joins[row]) {
        if (std::isnan(key_[join.upper])) key_[join.upper] = key_[join.lower] + join.operand;
      }
    }
    for (const std::vector<Join>& joins : grid_.joins) {
      for (const Join& join : joins) {
        if (std::isnan(key_[join.lower])) key_[join.lower] = key_[join.upper];
      }
    }
    // A part that is new altogether goes to the right.
    std::ranges::replace_if(key_, [](double key) { return std::isnan(key); }, std::numeric_limits<double>::max());
  }

  /// Returns the share of the section's vertices that have a hint.
  double order_by_hints(Section section) {
    Mean hinted;
    for (Index row = section.first; row <= section.last; ++row) {
      std::ranges::sort(grid_.rows[row], {},
                        [&](Index item) { return std::tuple(key_[item], grid_.part_of(item), item); });
      for (const Index item : grid_.rows[row]) {
        if (!grid_.is_trunk(item)) hinted.add(hint_of(item) ? 1 : 0);
      }
    }
    return hinted.count == 0 ? 0 : hinted.value();
  }

  Grid& grid_;
  std::span<const Hint> hints_;
  std::vector<Index> place_;
  std::vector<Index> place_below_;
  std::vector<Mean> mean_;
  std::vector<Index> movable_;
  std::vector<double> key_;
};

}  // namespace

std::size_t order_rows(Grid& grid, std::span<const Hint> hints, const std::stop_token& stop) {
  Orderer orderer(grid, hints);
  std::size_t crossings = 0;
  Index first = 0;
  for (Index row = 0; row < grid.rows.size() && !stop.stop_requested(); ++row) {
    if (grid.rows[row].size() > 1 && row + 1 < grid.rows.size()) continue;
    const bool is_chain = row - first < 2 && grid.rows[first].size() < 2 && grid.rows[row].size() < 2;
    if (!is_chain) crossings += orderer.order({first, row});
    first = row;
  }
  return crossings;
}

}  // namespace dimscope::layered
