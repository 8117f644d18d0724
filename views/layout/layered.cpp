#include "views/layout/layered.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "views/layout/grid.hpp"

namespace dimscope::layered {
namespace {

constexpr double margin = 16;
constexpr double label_room = 18;
constexpr double widest_port_step = 44;

/// Shifts the items to start at the margin. Returns the drawing's width.
double normalise(std::vector<double>& x, const Grid& grid, std::span<const Point> sizes) {
  double left = x.front();
  double right = x.front();
  for (Index item = 0; item < x.size(); ++item) {
    const double half = grid.is_trunk(item) ? 0 : sizes[item].x / 2;
    left = std::min(left, x[item] - half);
    right = std::max(right, x[item] + half);
  }
  for (double& middle : x) middle += margin - left;
  return right - left + 2 * margin;
}

/// Spreads the links into one vertex over its top, in the order of their starts. A vertical one stays vertical.
void spread_ports(std::span<Link> links, double width) {
  const double middle = links.front().to_x;
  const auto on_left = std::ranges::count_if(links, [&](const Link& link) { return link.from_x < middle; });
  const auto on_right = std::ranges::count_if(links, [&](const Link& link) { return link.from_x > middle; });
  const double step = std::min(widest_port_step, width / 2 / static_cast<double>(std::max(on_left, on_right) + 1));
  auto port = static_cast<double>(-on_left);
  for (Link& link : links) {
    if (port == 0 && link.from_x > middle) port = 1;
    link.to_x = middle + step * port++;
  }
}

std::vector<Link> links_of(const Grid& grid, std::size_t row, const std::vector<double>& x,
                           std::span<const Point> sizes) {
  std::vector<Link> links;
  for (const Join& join : grid.joins[row]) {
    if (join.upper == join.lower) continue;
    const Index target = grid.is_trunk(join.lower) ? none : join.lower;
    links.push_back({grid.source_of(join.upper), target, x[join.upper], x[join.lower]});
  }
  std::ranges::sort(links, {}, [](const Link& link) { return std::pair(link.to_x, link.from_x); });
  for (auto first = links.begin(); first != links.end();) {
    const auto end = std::find_if(first, links.end(), [&](const Link& link) { return link.to_x != first->to_x; });
    if (end - first > 1) spread_ports({first, end}, sizes[first->target].x);
    first = end;
  }
  return links;
}

/// A link that travels far sideways needs more height to read as one curve.
double gap_for(const std::vector<Link>& links) {
  double widest = 0;
  for (const Link& link : links) widest = std::max(widest, std::abs(link.to_x - link.from_x));
  return widest == 0 ? 8 : std::round(std::min(90.0, 18 + widest / 20));
}

void add_row(Layout& layout, const Grid& grid, const std::vector<double>& x, std::span<const Point> sizes) {
  Row row{.top = layout.size.y, .links = links_of(grid, layout.rows.size(), x, sizes)};
  double height = 0;
  for (const Index item : grid.rows[layout.rows.size()]) {
    if (grid.is_trunk(item)) {
      row.trunks.push_back(grid.trunks[item - grid.vertices]);
      row.trunks.back().x = x[item];
      layout.trunk_x[grid.source_of(item)] = x[item];
    } else {
      row.vertices.push_back(item);
      layout.boxes[item] = Rect::at({x[item] - sizes[item].x / 2, row.top}, sizes[item]);
      height = std::max(height, sizes[item].y);
    }
  }
  row.exit = row.top + height + label_room;
  row.links_by_start.resize(row.links.size());
  std::ranges::iota(row.links_by_start, Index{0});
  std::ranges::sort(row.links_by_start, {}, [&](Index link) { return std::pair(row.links[link].from_x, link); });
  layout.size.y = row.exit + gap_for(row.links);
  layout.rows.push_back(std::move(row));
}

}  // namespace

std::pair<Index, Index> Layout::rows_between(double top, double bottom) const {
  const auto past = [&](double y) { return std::ranges::upper_bound(rows, y, {}, &Row::top) - rows.begin(); };
  return {static_cast<Index>(std::max<std::ptrdiff_t>(past(top) - 1, 0)), static_cast<Index>(past(bottom))};
}

std::optional<Index> Layout::vertex_at(Point point) const {
  const auto [first, end] = rows_between(point.y, point.y);
  if (first >= end) return std::nullopt;
  const std::vector<Index>& vertices = rows[first].vertices;
  const auto found = std::ranges::upper_bound(vertices, point.x, {}, [&](Index v) { return boxes[v].right; });
  return found != vertices.end() && boxes[*found].contains(point) ? std::optional(*found) : std::nullopt;
}

std::optional<Layout> place_vertices(const Topology& topology, const Ranking& ranking, std::span<const Point> sizes,
                                     std::span<const Hint> hints, const std::stop_token& stop) {
  Layout layout;
  if (topology.vertices == 0) return layout;
  Grid grid = make_grid(topology, ranking);
  layout.crossings = order_rows(grid, hints, stop);
  if (stop.stop_requested()) return std::nullopt;
  std::vector<double> x = assign_columns(grid, sizes);
  if (stop.stop_requested()) return std::nullopt;

  layout.size = {normalise(x, grid, sizes), margin};
  layout.boxes.resize(topology.vertices);
  layout.trunk_x.resize(topology.vertices);
  layout.rows.reserve(grid.rows.size());
  while (layout.rows.size() < grid.rows.size()) add_row(layout, grid, x, sizes);
  return layout;
}

}  // namespace dimscope::layered
