#include "views/layout/paint.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_set>
#include <utility>

#include "views/layout/cards.hpp"
#include "views/layout/operator_kind.hpp"
#include "views/layout/paint_card.hpp"
#include "views/layout/paint_outline.hpp"

namespace dimscope {
namespace {

using layered::Index;
using layered::none;

constexpr double full_zoom = 0.66;
constexpr double title_zoom = 0.36;
constexpr double box_zoom = 0.02;
/// A screen of more boxes than this reads no better than bands, and is slower.
constexpr std::size_t most_boxes = 3000;
/// Up to this many links between two rows are drawn wherever they pass; beyond it, only if an end is in view.
constexpr std::size_t few_links = 64;
constexpr Color clear{.alpha = 0};

Index card_of(const Diagram& diagram, std::optional<NodeId> id) {
  const auto index = id ? diagram.graph->index_of(*id) : std::nullopt;
  return index ? diagram.card_of_node[*index] : none;
}

std::span<const Index> cards_in_view(const Picture& picture, const layered::Row& row) {
  const std::vector<Rect>& boxes = picture.diagram.layout.boxes;
  return {std::ranges::lower_bound(row.vertices, picture.view.left, {}, [&](Index card) { return boxes[card].right; }),
          std::ranges::upper_bound(row.vertices, picture.view.right, {}, [&](Index card) { return boxes[card].left; })};
}

/// Visits the items of a list sorted by `x_of` that are in view, skipping those that would fall on the same pixels.
template <class Item, class XOf, class Visit>
void visit_in_view(const Picture& picture, const std::vector<Item>& items, XOf x_of, Visit visit) {
  auto item = std::ranges::lower_bound(items, picture.view.left, {}, x_of);
  while (item != items.end() && x_of(*item) <= picture.view.right) {
    visit(*item);
    item = std::ranges::lower_bound(item + 1, items.end(), x_of(*item) + 2 / picture.project.scale.x, {}, x_of);
  }
}

class EdgePainter {
 public:
  EdgePainter(Painter& painter, const Picture& picture, Detail detail)
      : painter_(painter),
        picture_(picture),
        diagram_(picture.diagram),
        detail_(detail),
        zoom_(picture.project.scale.x),
        selected_(card_of(diagram_, picture.decorations.selected)) {
    if (!picture.decorations.path || detail == Detail::box) return;
    for (const NodeId id : *picture.decorations.path) on_path_.insert(card_of(diagram_, id));
  }

  void paint_row(Index rank) {
    const layered::Row& row = diagram_.layout.rows[rank];
    const double next = rank + 1 < diagram_.layout.rows.size() ? diagram_.layout.rows[rank + 1].top : row.exit;
    for (const Index card : cards_in_view(picture_, row)) paint_stem(card, row);
    visit_in_view(
        picture_, row.trunks, [](const layered::Trunk& trunk) { return trunk.x; },
        [&](const layered::Trunk& trunk) {
          vertical(trunk.x, row.top, rank < trunk.last_rank ? next : row.exit, stroke_of(trunk.source, none));
        });
    const auto paint = [&](const layered::Link& link) { paint_link(link, row.exit, next); };
    if (row.links.size() <= few_links) {
      std::ranges::for_each(row.links, paint);
      return;
    }
    visit_in_view(picture_, row.links, [](const layered::Link& link) { return link.to_x; }, paint);
    visit_in_view(
        picture_, row.links_by_start, [&](Index link) { return row.links[link].from_x; },
        [&](Index link) { paint(row.links[link]); });
  }

  /// The selected card's edges that are otherwise left out.
  void paint_stubs() {
    constexpr int most = 64;
    int drawn = 0;
    for (const Index stub : selected_ == none ? std::span<const Index>() : diagram_.stubs) {
      const layered::Edge& edge = diagram_.topology.edges[stub];
      if (edge.from != selected_ && edge.to != selected_) continue;
      const Rect& from = diagram_.layout.boxes[edge.from];
      const Rect& to = diagram_.layout.boxes[edge.to];
      if (std::max(from.top, to.top) < picture_.view.top || std::min(from.top, to.top) > picture_.view.bottom) continue;
      if (++drawn > most) return;
      const Stroke stroke{blend(picture_.palette.background, picture_.palette.selection, 0.6), 1.5};
      const double x = std::max(from.right, to.right) + 8;
      vertical(x, from.centre().y, to.centre().y, stroke);
      for (const Rect* end : {&from, &to}) {
        if (!end->overlaps(picture_.view)) continue;
        painter_.line(picture_.project(Point{end->right, end->centre().y}), picture_.project(Point{x, end->centre().y}),
                      stroke);
      }
    }
  }

 private:
  /// Any layout but the default is heavier too, so that colour is not the only sign.
  [[nodiscard]] Stroke stroke_of(Index source, Index target) const {
    const LayoutClass layout = diagram_.cards[source].layout;
    const bool selected = selected_ != none && (source == selected_ || target == selected_);
    const bool on_path = on_path_.contains(source) && (target == none || on_path_.contains(target));
    const double width = (layout == LayoutClass::contiguous ? 1.2 : 2.2) + (selected || on_path ? 1.4 : 0);
    return {color_of(layout, picture_.palette), std::max(1.0, width * zoom_)};
  }

  /// Cut to the view, since the ends may be further away than a float can tell.
  void vertical(double x, double from, double to, Stroke stroke) {
    const auto at = [&](double y) {
      return picture_.project(Point{x, std::clamp(y, picture_.view.top, picture_.view.bottom)});
    };
    painter_.line(at(from), at(to), stroke);
  }

  void paint_stem(Index index, const layered::Row& row) {
    const Card& card = diagram_.cards[index];
    const Rect& box = diagram_.layout.boxes[index];
    if (!card.has_edges_out && !card.continues) return;
    const Stroke stroke = stroke_of(index, none);
    const double end = card.has_edges_out ? row.exit : box.bottom + 14;
    vertical(box.centre().x, box.bottom, end, stroke);
    // A ring marks a value that goes on to users that no edge leads to.
    if (card.continues && detail_ != Detail::box) {
      const Rect ring = Rect::at({box.centre().x, box.bottom + 14}, {}).grown(3.5);
      painter_.rectangle(picture_.project(ring), picture_.palette.background, {stroke.color, 1.4}, 3.5 * zoom_);
    }
  }

  void paint_link(const layered::Link& link, double top, double bottom) {
    if (std::max(link.from_x, link.to_x) < picture_.view.left ||
        std::min(link.from_x, link.to_x) > picture_.view.right) {
      return;
    }
    const Stroke stroke = stroke_of(link.source, link.target);
    const Point from = picture_.project(Point{link.from_x, top});
    const Point tip = picture_.project(Point{link.to_x, bottom});
    const double head = detail_ == Detail::box || link.target == none ? 0 : 6 * zoom_;
    const Point to{tip.x, tip.y - head};
    if (from.x == to.x || detail_ == Detail::box) {
      painter_.line(from, to, stroke);
    } else {
      painter_.curve(from, to, stroke);
    }
    if (head > 0) painter_.arrow(tip, head, stroke.color);
  }

  Painter& painter_;
  const Picture& picture_;
  const Diagram& diagram_;
  Detail detail_;
  double zoom_;
  Index selected_;
  std::unordered_set<Index> on_path_;
};

/// Bands narrower than `narrowest` screen units are widened to it.
void paint_bands(Painter& painter, const Picture& picture, double narrowest) {
  constexpr double height = 3;
  const std::vector<Band>& bands = picture.diagram.bands;
  const double step = height / picture.project.scale.y;
  // Samples stay at the same heights of the diagram while it is dragged, so the bands do not flicker.
  const double first = std::floor(std::max(picture.view.top, 0.0) / step) * step;
  const double last = std::min(picture.view.bottom, picture.diagram.layout.size.y);
  for (int i = 0; first + i * step < last; ++i) {
    const double y = first + i * step;
    const Band& band = *std::prev(std::ranges::upper_bound(bands.begin() + 1, bands.end(), y, {}, &Band::top));
    Rect rect = picture.project(Rect{band.left, y, band.right, std::min(y + step, picture.diagram.layout.size.y)});
    const double missing = std::max(0.0, narrowest - rect.width());
    rect.left -= missing / 2;
    rect.right += missing / 2;
    const OperatorKind kind = operator_kind(*picture.diagram.graph->find(band.node));
    const bool shows_kind = band.layout == LayoutClass::contiguous && kind != OperatorKind::none;
    const Color own = shows_kind ? color_of(kind, picture.palette) : color_of(band.layout, picture.palette);
    const Color color = blend(picture.palette.background, own, shows_kind ? 0.6 : 0.9);
    const Shade* shade = shade_of(picture, band.node);
    painter.rectangle(rect, shade ? blend(color, shade->color, shade->strength) : color, {}, 0);
  }
}

void paint_graph(Painter& painter, const Picture& picture);

void paint_insets(Painter& painter, const Picture& picture, Index card, Detail detail) {
  const Decorations undecorated;
  for (const Inset& inset : picture.diagram.cards[card].insets) {
    const Point corner = picture.diagram.layout.boxes[card].corner() + inset.offset;
    const Rect frame = Rect::at(corner, inset.diagram->layout.size);
    const double zoom = picture.project.scale.x;
    if (detail == Detail::full) {
      paint_fitted(painter, picture.project(corner + Point{0, -10}), inset.name,
                   {picture.palette.muted_text, 11 * zoom}, frame.width() * zoom);
    }
    painter.rectangle(picture.project(frame), picture.palette.background, {picture.palette.border, 1}, 4 * zoom);
    paint_graph(painter, {*inset.diagram,
                          inset.foreign ? undecorated : picture.decorations,
                          picture.palette,
                          {picture.project.origin - corner, picture.project.scale},
                          picture.view.moved(corner * -1)});
  }
}

void paint_graph(Painter& painter, const Picture& picture) {
  const layered::Layout& layout = picture.diagram.layout;
  if (!picture.view.overlaps(picture.diagram.bounds()) || layout.rows.empty()) return;
  const double zoom = picture.project.scale.x;
  const Detail detail = zoom >= full_zoom ? Detail::full : zoom >= title_zoom ? Detail::title : Detail::box;
  const auto [first, end] = layout.rows_between(picture.view.top, picture.view.bottom);
  std::size_t boxes = 0;
  for (Index row = first; row < end && zoom >= box_zoom; ++row) {
    boxes += cards_in_view(picture, layout.rows[row]).size();
  }
  if (zoom < box_zoom || (detail == Detail::box && boxes > most_boxes)) {
    paint_bands(painter, picture, 24);
    return;
  }
  EdgePainter edges(painter, picture, detail);
  edges.paint_stubs();
  for (Index row = first; row < end; ++row) edges.paint_row(row);
  for (Index row = first; row < end; ++row) {
    for (const Index card : cards_in_view(picture, layout.rows[row])) {
      paint_card(painter, picture, card, detail);
      paint_insets(painter, picture, card, detail);
    }
  }
}

Color color_of(MarkKind kind, const GraphPalette& palette) {
  const Color colors[] = {palette.error, palette.error, palette.warning, palette.current, palette.error, palette.note};
  return colors[std::to_underlying(kind)];
}

struct PlacedMark {
  Rect rect;  ///< On the screen.
  const Mark* mark;
};

/// The worst mark at each place in view, and the worst last, to be drawn on top.
std::vector<PlacedMark> marks_in_view(const Picture& picture) {
  constexpr double cell = 12;
  std::vector<PlacedMark> placed;
  if (!picture.decorations.marks) return placed;
  std::unordered_map<std::int64_t, std::size_t> by_cell;
  for (const auto& [id, mark] : *picture.decorations.marks) {
    const auto rect = picture.diagram.rect_of(id);
    if (!rect || !rect->grown(card_size::line).overlaps(picture.view)) continue;
    const PlacedMark next{picture.project(*rect), &mark};
    const std::int64_t key = std::llround(next.rect.top / cell) * 65536 + std::llround(next.rect.right / (4 * cell));
    const auto [entry, is_new] = by_cell.try_emplace(key, placed.size());
    if (is_new) placed.push_back(next);
    if (mark.kind < placed[entry->second].mark->kind) placed[entry->second] = next;
  }
  std::ranges::sort(placed, std::greater{},
                    [](const PlacedMark& m) { return std::tuple(m.mark->kind, m.rect.top, m.rect.left); });
  return placed;
}

void paint_mark(Painter& painter, const Picture& picture, const PlacedMark& placed) {
  const auto& [rect, mark] = placed;
  const double zoom = picture.project.scale.x;
  const Color color = color_of(mark->kind, picture.palette);
  const bool is_line = rect.height() <= card_size::line * zoom + 0.5;
  if (mark->kind != MarkKind::note && mark->kind != MarkKind::breakpoint) {
    painter.rectangle(rect, clear, {color, mark->kind == MarkKind::operand ? 1.5 : 2.5}, 5 * zoom);
  }
  const bool beside = is_line || zoom < full_zoom;
  const Mark shown{mark->kind, beside ? "" : mark->label};
  const Point size = badge_size(painter, shown, zoom);
  const double middle = beside ? rect.centre().y : rect.top + std::min(rect.height(), card_size::header * zoom) / 2;
  const Point corner{beside ? rect.right + 1 : rect.right - size.x - 3 * zoom, middle - size.y / 2};
  TextStyle style = badge_style(zoom);
  style.color = picture.palette.background;
  painter.rectangle(Rect::at(corner, size), color, {}, size.y / 2);
  paint_fitted(painter, corner + Point{6, size.y / 2}, badge_text(shown), style, size.x - 11);
}

std::optional<Rect> selection_in_view(const Picture& picture) {
  const Decorations& decorations = picture.decorations;
  const auto rect =
      decorations.selected ? picture.diagram.rect_of(*decorations.selected, decorations.selected_inside) : std::nullopt;
  return rect && rect->overlaps(picture.view) ? std::optional(picture.project(*rect)) : std::nullopt;
}

}  // namespace

void paint_diagram(Painter& painter, const Picture& picture) {
  paint_graph(painter, picture);
  if (picture.project.scale.x < title_zoom) paint_outline(painter, picture);
  if (const auto rect = selection_in_view(picture)) {
    painter.rectangle(rect->grown(3.5), clear, {picture.palette.selection, 2},
                      8 * std::min(picture.project.scale.x, 1.0));
  }
  for (const PlacedMark& mark : marks_in_view(picture)) paint_mark(painter, picture, mark);
}

void paint_overview(Painter& painter, const Picture& picture) {
  if (picture.diagram.layout.rows.empty()) return;
  paint_bands(painter, picture, 1);
  const Rect whole = picture.project(picture.view);
  const auto tick = [&](const Rect& rect, Color color) {
    painter.rectangle({whole.left, rect.centre().y - 1.5, whole.right, rect.centre().y + 1.5}, color, {}, 0);
  };
  if (const auto rect = selection_in_view(picture)) tick(*rect, picture.palette.selection);
  for (const auto& [rect, mark] : marks_in_view(picture)) tick(rect, color_of(mark->kind, picture.palette));
}

}  // namespace dimscope
