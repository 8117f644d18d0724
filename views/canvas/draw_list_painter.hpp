#pragma once

#include <imgui.h>

#include <string_view>

#include "views/layout/painter.hpp"

namespace dimscope {

/// Paints into an ImGui draw list.
class DrawListPainter final : public Painter {
 public:
  /// `origin` is the pixel of the screen's corner, and `scale` the pixels for each screen unit.
  DrawListPainter(ImDrawList& list, Point origin, double scale) : list_(list), origin_(origin), scale_(scale) {}

  [[nodiscard]] ImVec2 pixel(Point point) const;

  void rectangle(const Rect& rect, Color fill, Stroke outline, double radius) override;
  void line(Point from, Point to, Stroke stroke) override;
  void curve(Point from, Point to, Stroke stroke) override;
  void arrow(Point tip, double size, Color color) override;
  void text(Point anchor, std::string_view text, const TextStyle& style) override;
  double width_of(std::string_view text, const TextStyle& style) override;

 private:
  [[nodiscard]] float pixels(double length) const { return static_cast<float>(length * scale_); }
  [[nodiscard]] float font_size(const TextStyle& style) const;

  ImDrawList& list_;
  Point origin_;
  double scale_;
};

}  // namespace dimscope
