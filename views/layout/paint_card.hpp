#pragma once

#include <cstdint>
#include <string>

#include "views/layout/paint.hpp"

namespace dimscope {

enum class Detail : std::uint8_t { box, title, full };

/// The card with the labels of its outgoing edge, without its insets.
void paint_card(Painter& painter, const Picture& picture, layered::Index card, Detail detail);

/// Null if the overlay has nothing for the node.
const Shade* shade_of(const Picture& picture, NodeId node);

Color color_of(LayoutClass layout, const GraphPalette& palette);

/// Draws `text`, cut short to fit `room`. Returns the width that it took.
double paint_fitted(Painter& painter, Point anchor, std::string_view text, const TextStyle& style, double room);

}  // namespace dimscope
