#include "views/layout/camera.hpp"

#include <algorithm>
#include <cmath>

namespace dimscope {
namespace {

constexpr double closest_zoom = 3;
constexpr double legible_zoom = 0.85;

double fitting_zoom(const Diagram& diagram, Point viewport) {
  const Point size = diagram.layout.size;
  return std::min({1.0, viewport.x / std::max(size.x, 1.0), viewport.y / std::max(size.y, 1.0)});
}

/// A node that both diagrams have, from the middle of the view or not far below it.
std::optional<NodeId> landmark(const Diagram& from, const Diagram& to, Point centre) {
  constexpr std::size_t rows_to_try = 64;
  const layered::Layout& layout = from.layout;
  const std::size_t first = layout.rows_between(centre.y, centre.y).first;
  for (std::size_t row = first; row < std::min(layout.rows.size(), first + rows_to_try); ++row) {
    std::vector<layered::Index> cards = layout.rows[row].vertices;
    std::ranges::sort(cards, {},
                      [&](layered::Index card) { return std::abs(layout.boxes[card].centre().x - centre.x); });
    for (const layered::Index card : cards) {
      const NodeId id = from.graph->nodes()[from.cards[card].node]->id;
      if (to.rect_of(id)) return id;
    }
  }
  return std::nullopt;
}

/// Along one axis: as near to `wanted` as shows no empty space, or the middle if everything fits.
double framed(double wanted, double extent, double visible) {
  return extent <= visible ? extent / 2 : std::clamp(wanted, visible / 2, extent - visible / 2);
}

}  // namespace

Rect Camera::view() const { return Rect::at(to_diagram({}), viewport * (1 / zoom)); }

void Camera::show_start(const Diagram& diagram) {
  fit(diagram);
  if (zoom >= legible_zoom) return;
  zoom = std::clamp(viewport.x / diagram.layout.size.x, legible_zoom, 1.0);
  const layered::Index first = diagram.topology.inputs.empty() ? 0 : diagram.topology.inputs.front();
  const Point start = diagram.cards.empty() ? Point{} : diagram.layout.boxes[first].centre();
  centre = {framed(start.x, diagram.layout.size.x, view().width()), view().height() / 2};
}

void Camera::fit(const Diagram& diagram) {
  zoom = fitting_zoom(diagram, viewport);
  centre = diagram.bounds().centre();
  placed = true;
}

void Camera::reveal(const Diagram& diagram, NodeId node, std::optional<NodeId> inside) {
  auto rect = diagram.rect_of(node, inside);
  if (!rect) return;
  if (!placed) show_start(diagram);
  // Of a tall card, such as an opened delegate, the header is what to show.
  rect->bottom = std::min(rect->bottom, rect->top + viewport.y / 3);
  const bool in_view = view().contains(rect->corner()) && view().contains({rect->right, rect->bottom});
  if (zoom >= legible_zoom && in_view) return;
  if (zoom < legible_zoom) zoom = 1;
  centre = {framed(rect->centre().x, diagram.layout.size.x, view().width()),
            framed(rect->centre().y, diagram.layout.size.y, view().height())};
}

void Camera::zoom_by(double factor, const Diagram& diagram, std::optional<Point> anchor) {
  const Point on_screen = anchor.value_or(viewport * 0.5);
  const Point place = to_diagram(on_screen);
  zoom = std::clamp(zoom * factor, std::min(zoom, fitting_zoom(diagram, viewport) / 2), closest_zoom);
  centre = centre + place - to_diagram(on_screen);
}

void Camera::follow(const Diagram& from, const Diagram& to, std::optional<NodeId> pinned) {
  if (!placed) return;
  const auto was = pinned ? from.rect_of(*pinned) : std::nullopt;
  if (!was || !was->overlaps(view()) || !to.rect_of(*pinned)) pinned = landmark(from, to, centre);
  if (!pinned) {
    placed = false;
    return;
  }
  const Rect before = *from.rect_of(*pinned);
  const Rect after = *to.rect_of(*pinned);
  centre = centre + Point{after.centre().x - before.centre().x, after.top - before.top};
}

void Camera::confine(const Diagram& diagram) {
  const Point slack = viewport * (0.45 / zoom);
  centre = {std::clamp(centre.x, -slack.x, diagram.layout.size.x + slack.x),
            std::clamp(centre.y, -slack.y, diagram.layout.size.y + slack.y)};
}

}  // namespace dimscope
