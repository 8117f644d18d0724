#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/diff/diff.hpp"
#include "model/finding.hpp"
#include "model/graph/graph.hpp"

namespace dimscope {

struct Color {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
  std::uint8_t alpha = 255;

  /// From 0xRRGGBB.
  static constexpr Color hex(std::uint32_t rgb) {
    return {static_cast<std::uint8_t>(rgb >> 16), static_cast<std::uint8_t>(rgb >> 8), static_cast<std::uint8_t>(rgb)};
  }
  bool operator==(const Color&) const = default;
};

/// `from` at 0, `to` at 1.
Color blend(Color from, Color to, double amount);

/// The colours of a drawn graph. Both built-in palettes keep their hues apart for colour-blind readers.
struct GraphPalette {
  Color background, card, border, text, muted_text, selection;
  Color contiguous, channels_last, other_order;  ///< Edges, by the layout of what they carry.
  Color error, warning, note, current;           ///< Marks.
  Color added, removed, changed, heat;           ///< Overlays.

  static GraphPalette light();
  static GraphPalette dark();
};

/// Worst first. Each has a symbol as well as a colour.
enum class MarkKind : std::uint8_t {
  error,
  operand,  ///< An operand at fault.
  warning,
  current,  ///< The instruction that runs next.
  breakpoint,
  note,
};

const char* symbol_of(MarkKind kind);

/// Stays visible at every zoom, on a folded module that holds the node, and in the minimap.
struct Mark {
  MarkKind kind = MarkKind::error;
  std::string label;  ///< A word or two beside the symbol: "refused". May be empty.
};
using Marks = std::unordered_map<NodeId, Mark>;

/// Tints a node's card.
struct Shade {
  Color color;
  double strength = 1;  ///< From 0 to 1. A folded module takes its strongest member's shade.
  std::string label;    ///< Shown on the card: "+ added", "1.2 ms".
  std::string note;     ///< Shown while the pointer rests on it.
};
using Overlay = std::unordered_map<NodeId, Shade>;

/// What is drawn on top of a diagram. It changes no position, so none of it needs a new layout.
struct Decorations {
  std::optional<NodeId> selected;
  std::optional<NodeId> selected_inside;  ///< A node of the selected delegate's blob.
  const Marks* marks = nullptr;
  const Overlay* overlay = nullptr;
  const std::vector<NodeId>* path = nullptr;  ///< A finding's path, whose edges are drawn heavier.
};

/// Keeps the worse of the node's marks.
void add_mark(Marks& marks, NodeId node, Mark mark);
/// Marks a finding's node and its operands at fault.
void add_marks(Marks& marks, const Finding& finding);

enum class Side : std::uint8_t { before, after };

/// What a diff added, removed and changed, for the graph on one side of it.
Overlay change_overlay(const GraphDiff& diff, Side side, const GraphPalette& palette);

/// A measurement of one node: its time, or its error against the reference.
struct Measure {
  NodeId node{};
  double amount = 0;
  std::string label;
};
/// The largest amount is the hottest, as is one that is not finite.
Overlay heat_overlay(const std::vector<Measure>& measures, const GraphPalette& palette);
/// The bytes of each node's result.
Overlay bytes_overlay(const Graph& graph, const GraphPalette& palette);
/// One colour for each partition that a partitioner tagged, and for each delegate call.
Overlay partition_overlay(const Graph& graph);

}  // namespace dimscope
