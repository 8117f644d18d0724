#pragma once

#include "views/panels/panels.hpp"

namespace dimscope {

// These two fill the current ImGui window with a pane of the state's tensor. A click chooses an element.

/// If `reveals`, it scrolls to the chosen element.
void draw_grid(const Frame& frame, std::size_t pane, TensorViewport& viewport, bool reveals);
/// As a heat map or an image.
void draw_picture(const Frame& frame, std::size_t pane);

void draw_histogram(const Statistics& statistics, float width, float height);

/// A small tensor of the same rank in both orders, each element coloured by its channel.
void draw_two_orders(DimsView sizes, DimsView first, DimsView second);

}  // namespace dimscope
