#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "model/graph/adjacency.hpp"
#include "views/layout/diagram.hpp"

namespace dimscope {

/// A card's size depends on no text, so a pass that renames a node or changes its layout moves nothing.
namespace card_size {
inline constexpr double width = 236;
inline constexpr double header = 24;
inline constexpr double slim_header = 20;
inline constexpr double line = 16;
inline constexpr double padding = 8;
inline constexpr std::size_t most_lines = 8;
}  // namespace card_size

/// The card that gathers the weights that nothing uses passes for a module of this name.
inline constexpr std::string_view unused_module = "(unused)";

/// Fills in the diagram's `cards` and `card_of_node`: what is in focus, folded and attached.
void deal_cards(Diagram& diagram, const Adjacency& edges, const DiagramOptions& options);

/// Adds a line, or counts it if the card is full.
void add_line(Card& card, CardLine line);

double header_height(const Card& card);
/// Down to the last line, without insets.
double text_height(const Card& card);
Rect line_rect(const Diagram& diagram, layered::Index card, std::size_t line);

}  // namespace dimscope
