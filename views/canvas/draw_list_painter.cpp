#include "views/canvas/draw_list_painter.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "views/panels/theme.hpp"

namespace dimscope {
namespace {

ImU32 packed(Color color) { return IM_COL32(color.red, color.green, color.blue, color.alpha); }

ImFont* font_of(const TextStyle& style) { return style.bold ? bold_font() : ImGui::GetFont(); }

}  // namespace

ImVec2 DrawListPainter::pixel(Point point) const {
  const Point at = origin_ + point * scale_;
  return {static_cast<float>(at.x), static_cast<float>(at.y)};
}

/// ImGui sizes a font by its line's height, which is more than its em. It rasterises each size anew, so only whole
/// ones are used.
float DrawListPainter::font_size(const TextStyle& style) const {
  constexpr double line_per_em = 1.18;
  return std::max(1.0F, std::round(pixels(style.size * line_per_em)));
}

void DrawListPainter::rectangle(const Rect& rect, Color fill, Stroke outline, double radius) {
  const ImVec2 min = pixel(rect.corner());
  const ImVec2 max = pixel({rect.right, rect.bottom});
  list_.AddRectFilled(min, max, packed(fill), pixels(radius));
  if (outline.width == 0) return;
  list_.AddRect(min, max, packed(outline.color), pixels(radius), 0, pixels(outline.width));
}

void DrawListPainter::line(Point from, Point to, Stroke stroke) {
  list_.PathLineTo(pixel(from));
  list_.PathLineTo(pixel(to));
  list_.PathStroke(packed(stroke.color), 0, pixels(stroke.width));
}

void DrawListPainter::curve(Point from, Point to, Stroke stroke) {
  constexpr int segments = 16;
  list_.AddBezierCubic(pixel(from), pixel({from.x, to.y}), pixel({to.x, from.y}), pixel(to), packed(stroke.color),
                       pixels(stroke.width), segments);
}

void DrawListPainter::arrow(Point tip, double size, Color color) {
  list_.AddTriangleFilled(pixel(tip), pixel(tip + Point{-0.6, -1} * size), pixel(tip + Point{0.6, -1} * size),
                          packed(color));
}

void DrawListPainter::text(Point anchor, std::string_view text, const TextStyle& style) {
  if (style.align == Align::right) anchor.x -= width_of(text, style);
  const ImVec2 at = pixel(anchor);
  const float size = font_size(style);
  list_.AddText(font_of(style), size, {std::round(at.x), std::round(at.y - size / 2)}, packed(style.color), text.data(),
                text.data() + text.size());
}

double DrawListPainter::width_of(std::string_view text, const TextStyle& style) {
  return font_of(style)->CalcTextSizeA(font_size(style), FLT_MAX, 0, text.data(), text.data() + text.size()).x / scale_;
}

}  // namespace dimscope
