#include "views/state/tensor_picture.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

namespace dimscope {
namespace {

using Cell = TensorPicture::Cell;

/// The rows of a picture, and the columns of a square one.
constexpr std::int64_t most_cells = 96;

/// Fills the picture from a finer grid of `rows` by `columns`, keeping the most salient of those that meet in a cell.
template <class CellAt>
void pool(TensorPicture& picture, std::int64_t rows, std::int64_t columns, CellAt cell_at,
          const std::stop_token& stop = {}) {
  picture.cells.assign(picture.rows * picture.columns, {});
  for (std::int64_t row = 0; row < rows && !stop.stop_requested(); ++row) {
    const std::int64_t row_start = row * picture.rows / rows * picture.columns;
    for (std::int64_t column = 0; column < columns; ++column) {
      const Cell cell = cell_at(row, column);
      Cell& kept = picture.cells[row_start + column * picture.columns / columns];
      if (cell.salience > kept.salience) kept = cell;
    }
  }
}

/// Reads the cells of one pane's plane.
class PlaneReader {
 public:
  PlaneReader(const TensorView& view, std::size_t pane, const TensorLook& look)
      : plane(view.panes[pane].array.sizes, walking_order(view, pane, look), look.element),
        view_(view),
        pane_(pane),
        sizes_(view.panes[pane].array.sizes),
        strides_(contiguous_strides(sizes_)) {
    if (look.mode != TensorMode::image) return;
    if (look.in_memory_order) misread_order_ = view.stored(pane).dim_order;
    const std::int64_t area = plane.rows * plane.columns;
    const std::int64_t channels = sizes_.size() < 3 ? 1 : sizes_[sizes_.size() - 3];
    if (channels - plane.start / area % channels >= 3) band_stride_ = area;
  }

  [[nodiscard]] Cell cell_at(std::int64_t row, std::int64_t column) const {
    Cell cell;
    const std::size_t bands = band_stride_ == 0 ? 1 : cell.levels.size();
    for (std::size_t band = 0; band < bands; ++band) {
      const std::int64_t offset =
          element_at(plane.offset(row, column) + static_cast<std::int64_t>(band) * band_stride_);
      std::ranges::fill(cell.levels | std::views::drop(band), level_of(view_.panes[pane_].at(offset)));
      const double salience = view_.salience(pane_, offset);
      if (salience <= cell.salience) continue;
      cell.salience = salience;
      cell.offset = offset;
    }
    return cell;
  }

  const Plane plane;

 private:
  /// The logical offset of the element that is seen at this one.
  [[nodiscard]] std::int64_t element_at(std::int64_t offset) const {
    if (misread_order_.empty()) return offset;
    std::int64_t found = 0;
    for (const std::int64_t dim : misread_order_ | std::views::reverse) {
      found += offset % sizes_[dim] * strides_[dim];
      offset /= sizes_[dim];
    }
    return found;
  }

  /// The two runs share a scale, so that their pictures can be compared.
  [[nodiscard]] float level_of(double value) const {
    if (!std::isfinite(value)) return std::numeric_limits<float>::quiet_NaN();
    if (pane_ == TensorView::difference_pane) {
      const Statistics& errors = view_.panes[pane_].statistics;
      return value == 0 ? 0 : static_cast<float>(std::abs(value) / std::max(-errors.least, errors.most));
    }
    const Statistics& scale = view_.panes[std::min(TensorView::reference_pane, view_.panes.size() - 1)].statistics;
    if (scale.most <= scale.least) return 0.5F;
    // Halved, so that the range of two large values does not overflow.
    return static_cast<float>(std::clamp((value / 2 - scale.least / 2) / (scale.most / 2 - scale.least / 2), 0.0, 1.0));
  }

  const TensorView& view_;
  std::size_t pane_;
  const Dims& sizes_;
  Dims strides_;
  DimOrder misread_order_;        ///< The order of the bytes, if they are to be read as though contiguous.
  std::int64_t band_stride_ = 0;  ///< From red to green to blue; 0 if there is one band.
};

TensorPicture make_picture(const TensorView& view, std::size_t pane, const TensorLook& look,
                           const std::stop_token& stop) {
  if (view.panes[pane].values.numel() == 0) return {};
  const PlaneReader reader(view, pane, look);
  const Plane& plane = reader.plane;
  TensorPicture picture{plane.rows, plane.columns, std::min(plane.rows, most_cells)};
  picture.columns = std::min(plane.columns, most_cells * most_cells / std::max(picture.rows, most_cells / 4));
  const auto cell_at = [&](std::int64_t row, std::int64_t column) { return reader.cell_at(row, column); };
  pool(picture, plane.rows, plane.columns, cell_at, stop);
  return picture;
}

DimOrder ending_in_plane(const Dims& sizes, Dims plane) {
  DimOrder order = contiguous_order(sizes.size());
  if (plane.size() != 2 || plane[0] == plane[1] || std::ranges::max(plane) >= std::ssize(sizes)) {
    DimOrder by_size = order;
    std::ranges::stable_sort(by_size, {}, [&](std::int64_t dim) { return sizes[dim]; });
    plane.assign(by_size.end() - 2, by_size.end());
    std::ranges::sort(plane);
  }
  std::erase_if(order, [&](std::int64_t dim) { return std::ranges::contains(plane, dim); });
  order.append_range(plane);
  return order;
}

}  // namespace

DimOrder walking_order(const TensorView& view, std::size_t pane, const TensorLook& look) {
  const Array& own = view.panes[pane].array;
  const Array& first = view.panes.front().array;
  if (look.mode == TensorMode::image || own.sizes.size() < 2) return contiguous_order(own.sizes.size());
  if (!look.in_memory_order) return ending_in_plane(own.sizes, look.plane);
  // All panes follow the first, so that a cell is the same element in each.
  return own.sizes == first.sizes ? first.dim_order : own.dim_order;
}

TensorPicture TensorPicture::shrunk(std::int64_t most_rows, std::int64_t most_columns) const {
  TensorPicture smaller{plane_rows, plane_columns, std::min(rows, most_rows), std::min(columns, most_columns)};
  pool(smaller, rows, columns, [&](std::int64_t row, std::int64_t column) { return cells[row * columns + column]; });
  return smaller;
}

TensorPictures make_pictures(const TensorViewPtr& view, const TensorLook& look, const std::stop_token& stop) {
  TensorPictures pictures{view, look.mode};
  for (std::size_t pane = 0; pane < view->panes.size(); ++pane) {
    pictures.panes.push_back(make_picture(*view, pane, look, stop));
  }
  return pictures;
}

}  // namespace dimscope
