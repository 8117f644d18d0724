#include "views/reports/svg.hpp"

#include <algorithm>
#include <iterator>

#include "model/base/text.hpp"
#include "views/layout/paint.hpp"
#include "views/reports/escape.hpp"

namespace dimscope {
namespace {

std::string css(Color color) {
  return color.alpha == 0 ? "none" : fmt::format("#{:02x}{:02x}{:02x}", color.red, color.green, color.blue);
}

std::string attributes_of(Stroke stroke) {
  if (stroke.width == 0) return {};
  return fmt::format(R"( stroke="{}" stroke-width="{:.1f}")", css(stroke.color), stroke.width);
}

class SvgPainter final : public Painter {
 public:
  explicit SvgPainter(std::string& out) : out_(std::back_inserter(out)) {}

  void rectangle(const Rect& rect, Color fill, Stroke outline, double radius) override {
    fmt::format_to(out_,
                   R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="{:g}" fill="{}"{}/>)"
                   "\n",
                   rect.left, rect.top, rect.width(), rect.height(), radius, css(fill), attributes_of(outline));
  }

  void line(Point from, Point to, Stroke stroke) override {
    fmt::format_to(out_,
                   R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}"{}/>)"
                   "\n",
                   from.x, from.y, to.x, to.y, attributes_of(stroke));
  }

  void curve(Point from, Point to, Stroke stroke) override {
    fmt::format_to(out_,
                   R"(<path d="M{0:.1f} {1:.1f}C{0:.1f} {3:.1f} {2:.1f} {1:.1f} {2:.1f} {3:.1f}"{4}/>)"
                   "\n",
                   from.x, from.y, to.x, to.y, attributes_of(stroke));
  }

  void arrow(Point tip, double size, Color color) override {
    fmt::format_to(out_,
                   R"(<path d="M{:.1f} {:.1f}l{:g} {:g}h{:g}z" fill="{}"/>)"
                   "\n",
                   tip.x, tip.y, -0.6 * size, -size, 1.2 * size, css(color));
  }

  void text(Point anchor, std::string_view text, const TextStyle& style) override {
    fmt::format_to(out_,
                   R"(<text x="{:.1f}" y="{:.1f}" font-size="{:g}" fill="{}"{}{}>{}</text>)"
                   "\n",
                   anchor.x, anchor.y + style.size * 0.35, style.size, css(style.color),
                   style.bold ? R"( font-weight="bold")" : "",
                   style.align == Align::right ? R"( text-anchor="end")" : "", escape_markup(text));
  }

  /// The reader's font is unknown, but monospaced fonts agree on their advance.
  double width_of(std::string_view text, const TextStyle& style) override {
    const auto starts_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; };
    return static_cast<double>(std::ranges::count_if(text, starts_character)) * style.size * 0.602;
  }

 private:
  std::back_insert_iterator<std::string> out_;
};

}  // namespace

std::string diagram_svg(const Diagram& diagram, const Decorations& decorations, const GraphPalette& palette) {
  // Marks reach a little beyond their cards.
  const Rect view = diagram.bounds().grown(8);
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" )"
      R"(role="img" aria-label="A graph of {2}" fill="none" font-family="ui-monospace,Menlo,monospace">)"
      "\n",
      view.width(), view.height(), counted(diagram.graph->size(), "node"));
  SvgPainter painter(svg);
  painter.rectangle(Rect::at({}, view.size()), palette.background, {}, 0);
  paint_diagram(painter, {diagram, decorations, palette, {.origin = view.corner()}, view});
  return svg + "</svg>\n";
}

}  // namespace dimscope
