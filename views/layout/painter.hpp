#pragma once

#include <cstdint>
#include <string_view>

#include "views/layout/decorations.hpp"
#include "views/layout/geometry.hpp"

namespace dimscope {

struct Stroke {
  Color color;
  double width = 0;  ///< 0 draws nothing.
};

enum class Align : std::uint8_t { left, right };

struct TextStyle {
  Color color;
  double size = 12;
  bool bold = false;
  Align align = Align::left;
};

/// A surface to draw a diagram on, in screen units. The window's canvas and an SVG file are the two.
class Painter {
 public:
  virtual ~Painter() = default;

  /// A fill with no alpha draws nothing.
  virtual void rectangle(const Rect& rect, Color fill, Stroke outline, double radius) = 0;
  virtual void line(Point from, Point to, Stroke stroke) = 0;
  /// Leaves `from` downwards and reaches `to` downwards.
  virtual void curve(Point from, Point to, Stroke stroke) = 0;
  /// An arrowhead that points down.
  virtual void arrow(Point tip, double size, Color color) = 0;
  /// One line, centred on `anchor` in height.
  virtual void text(Point anchor, std::string_view text, const TextStyle& style) = 0;
  virtual double width_of(std::string_view text, const TextStyle& style) = 0;
};

/// From a diagram to the screen. Subtracts in doubles, so that a painter may narrow what it gets.
struct Projection {
  Point origin;  ///< The point of the diagram at the screen's corner.
  Point scale{1, 1};

  Point operator()(Point point) const { return {(point.x - origin.x) * scale.x, (point.y - origin.y) * scale.y}; }
  Rect operator()(const Rect& rect) const {
    return Rect::at((*this)(rect.corner()), {rect.width() * scale.x, rect.height() * scale.y});
  }
};

}  // namespace dimscope
