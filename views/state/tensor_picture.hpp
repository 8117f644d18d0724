#pragma once

#include <array>
#include <cstdint>
#include <stop_token>
#include <vector>

#include "views/state/tensor_view.hpp"

namespace dimscope {

enum class TensorMode : std::uint8_t { grid, heat_map, image, layout };

/// How the user has chosen to look at tensors.
struct TensorLook {
  TensorMode mode = TensorMode::grid;
  bool in_memory_order = false;
  Dims element;  ///< The chosen index of each dim. It picks the plane that is shown.
  Dims plane;    ///< The dims of its rows and columns, if the user has chosen them. Else they are the two largest.

  [[nodiscard]] bool is_picture() const { return mode == TensorMode::heat_map || mode == TensorMode::image; }
  bool operator==(const TensorLook&) const = default;
};

/// The order in which a pane's dims are walked. Its last two span the plane that is shown.
DimOrder walking_order(const TensorView& view, std::size_t pane, const TensorLook& look);

/// A plane, in at most some thousands of cells. Each cell shows the most salient of the elements that it covers, so a
/// lone wrong element never goes unseen.
struct TensorPicture {
  struct Cell {
    std::int64_t offset = 0;  ///< The element's, in logical order.
    double salience = -1;
    /// From 0 to 1: red, green and blue in an image, and all the same in a heat map. NaN if a value is not finite.
    std::array<float, 3> levels{};
  };

  std::int64_t plane_rows = 0;
  std::int64_t plane_columns = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<Cell> cells;  ///< Row by row.

  /// The same with no more than so many cells along each side.
  [[nodiscard]] TensorPicture shrunk(std::int64_t most_rows, std::int64_t most_columns) const;
};

struct TensorPictures {
  TensorViewPtr view;
  TensorMode mode = TensorMode::heat_map;
  std::vector<TensorPicture> panes;
};

/// An image takes the last three logical dims as channels, height and width. In memory order it is what a reader who
/// took the bytes to be contiguous would see. Incomplete if stopped.
TensorPictures make_pictures(const TensorViewPtr& view, const TensorLook& look, const std::stop_token& stop = {});

}  // namespace dimscope
