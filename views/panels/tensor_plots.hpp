#pragma once

#include "views/panels/panels.hpp"

// Each fills the current ImGui window with one pane's values, walking its dims in `order`.

namespace dimscope {

void draw_grid(const TensorView& view, std::size_t pane, DimsView order, TensorViewport& viewport);
void draw_heat_map(const TensorView& view, std::size_t pane, DimsView order, const TensorViewport& viewport);
/// The last three logical dims as channels, height and width. In memory order, as a reader who took the bytes to be
/// contiguous would see them.
void draw_image(const TensorView& view, std::size_t pane, const TensorViewport& viewport);

void draw_histogram(const Statistics& statistics, float width, float height);

/// A small tensor of the same rank in both orders, each element coloured by its channel.
void draw_layouts(DimsView sizes, DimsView first, DimsView second);

}  // namespace dimscope
