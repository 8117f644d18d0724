#include "runtime/tensor/rows.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "runtime/work/parallel.hpp"

namespace dimscope {
namespace {

/// Rows of a transpose are cut to this length, so that the lines that one row fetches are still cached for the next.
constexpr std::int64_t tile_length = 64;
constexpr std::int64_t longest_row = 8192;

using PerOperand = std::array<std::int64_t, most_row_operands>;

struct Axis {
  std::int64_t size = 1;
  PerOperand stride{};
};

bool continues(const Axis& inner, const Axis& outer) {
  return std::ranges::equal(inner.stride, outer.stride, [&](auto a, auto b) { return a * inner.size == b; });
}

/// Innermost first, without size-1 dims, and merged where every operand allows it. Never empty.
std::vector<Axis> merged_axes(std::span<const Tensor> tensors) {
  std::vector<Axis> axes;
  for (std::size_t dim = tensors[0].sizes.size(); dim-- > 0;) {
    if (tensors[0].sizes[dim] == 1) continue;
    Axis& axis = axes.emplace_back(tensors[0].sizes[dim]);
    for (std::size_t i = 0; i < tensors.size(); ++i) axis.stride[i] = tensors[i].strides[dim];
  }
  std::ranges::stable_sort(axes, {}, [](const Axis& axis) { return std::abs(axis.stride[0]); });

  std::vector<Axis> merged;
  for (const Axis& axis : axes) {
    if (!merged.empty() && continues(merged.back(), axis)) {
      merged.back().size *= axis.size;
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.empty()) merged.emplace_back();
  return merged;
}

/// If an operand runs across the rows, moves its own fastest axis next to them.
bool arrange_for_transpose(std::vector<Axis>& axes) {
  for (std::size_t operand = 1; operand < most_row_operands; ++operand) {
    if (std::abs(axes[0].stride[operand]) <= 1) continue;
    const auto fastest =
        std::find_if(axes.begin() + 1, axes.end(), [&](const Axis& a) { return a.stride[operand] == 1; });
    if (fastest == axes.end()) continue;
    std::rotate(axes.begin() + 1, fastest, fastest + 1);
    return true;
  }
  return false;
}

/// The rows of some tensors, numbered so that threads can share them out.
class RowWalk {
 public:
  explicit RowWalk(std::span<const Tensor> tensors) : tensors_(tensors), outer_(merged_axes(tensors)) {
    const bool is_transpose = arrange_for_transpose(outer_);
    inner_ = outer_.front();
    outer_.erase(outer_.begin());
    length_ = std::min(inner_.size, is_transpose ? tile_length : longest_row);

    Axis pieces{.size = (inner_.size + length_ - 1) / length_};
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      pieces.stride[i] = inner_.stride[i] * length_;
      element_sizes_[i] = static_cast<std::int64_t>(element_size(tensors[i].dtype));
    }
    piece_axis_ = is_transpose ? 1 : 0;
    outer_.insert(outer_.begin() + piece_axis_, pieces);
    find_jumps();
  }

  [[nodiscard]] std::int64_t length() const { return length_; }

  [[nodiscard]] std::int64_t count() const {
    std::int64_t rows = 1;
    for (const Axis& axis : outer_) rows *= axis.size;
    return rows;
  }

  void visit_range(std::int64_t begin, std::int64_t end, const std::function<void(const Row&)>& visit) const {
    Row row{.step = inner_.stride};
    for (std::size_t i = 0; i < tensors_.size(); ++i) row.data[i] = tensors_[i].data;
    Dims index(outer_.size());
    std::int64_t rest = begin;
    for (std::size_t axis = 0; axis < outer_.size(); ++axis) {
      index[axis] = rest % outer_[axis].size;
      rest /= outer_[axis].size;
      for (std::size_t i = 0; i < tensors_.size(); ++i) row.data[i] += index[axis] * bytes_along(outer_[axis], i);
    }
    for (std::int64_t number = begin; number < end; ++number) {
      row.count = std::min(length_, inner_.size - index[piece_axis_] * length_);
      visit(row);
      advance(row, index);
    }
  }

 private:
  [[nodiscard]] std::int64_t bytes_along(const Axis& axis, std::size_t operand) const {
    return axis.stride[operand] * element_sizes_[operand];
  }

  void find_jumps() {
    PerOperand walked{};
    jumps_.resize(outer_.size());
    for (std::size_t axis = 0; axis < outer_.size(); ++axis) {
      for (std::size_t i = 0; i < tensors_.size(); ++i) {
        jumps_[axis][i] = bytes_along(outer_[axis], i) - walked[i];
        walked[i] += (outer_[axis].size - 1) * bytes_along(outer_[axis], i);
      }
    }
  }

  void advance(Row& row, Dims& index) const {
    std::size_t axis = 0;
    while (axis < outer_.size() && ++index[axis] == outer_[axis].size) index[axis++] = 0;
    if (axis == outer_.size()) return;
    for (std::size_t i = 0; i < most_row_operands; ++i) row.data[i] += jumps_[axis][i];
  }

  std::span<const Tensor> tensors_;
  std::vector<Axis> outer_;
  Axis inner_;
  PerOperand element_sizes_{};
  std::vector<PerOperand> jumps_;  ///< In bytes: one step along an outer axis, as all before it start again.
  std::int64_t length_ = 1;
  std::ptrdiff_t piece_axis_ = 0;
};

}  // namespace

void for_each_row(std::span<const Tensor> tensors, const std::function<void(const Row&)>& visit) {
  if (tensors[0].numel() == 0) return;
  const RowWalk walk(tensors);
  parallel_for(walk.count(), grain_for(walk.length()),
               [&](std::int64_t begin, std::int64_t end) { walk.visit_range(begin, end, visit); });
}

}  // namespace dimscope
