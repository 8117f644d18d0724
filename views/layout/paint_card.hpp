#pragma once

#include <cstdint>
#include <string>

#include "views/layout/paint.hpp"

namespace dimscope {

enum class Detail : std::uint8_t { box, title, full };

/// The card with the labels of its outgoing edge, without its insets.
void paint_card(Painter& painter, const Picture& picture, layered::Index card, Detail detail);

// A mark as it stands at the end of a card's first line, in screen units.
std::string badge_text(const Mark& mark);
TextStyle badge_style(double zoom);
Point badge_size(Painter& painter, const Mark& mark, double zoom);

/// Null if the overlay has nothing for the node.
const Shade* shade_of(const Picture& picture, NodeId node);

Color color_of(LayoutClass layout, const GraphPalette& palette);

/// Draws `text`, cut short to fit `room`. Returns the width that it took.
double paint_fitted(Painter& painter, Point anchor, std::string_view text, const TextStyle& style, double room);

}  // namespace dimscope
