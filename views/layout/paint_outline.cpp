#include "views/layout/paint_outline.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string>
#include <vector>

#include "views/layout/paint_card.hpp"

namespace dimscope {
namespace {

/// In screen units.
constexpr double line_height = 17;

struct Probe {
  double y = 0;  ///< In the diagram.
  const Node* node = nullptr;
};

/// The node in the middle of the row at this height, or at that height inside it if it is opened.
const Node* node_at(const Diagram& diagram, double y) {
  if (diagram.bands.empty()) return nullptr;
  const Band& band =
      *std::prev(std::ranges::upper_bound(diagram.bands.begin() + 1, diagram.bands.end(), y, {}, &Band::top));
  const Card& card = diagram.cards[diagram.card_of_node[*diagram.graph->index_of(band.node)]];
  if (card.insets.empty()) return diagram.graph->find(band.node);
  return node_at(*card.insets.front().diagram, y - band.top - card.insets.front().offset.y);
}

/// They stay at the same heights of the diagram while it is dragged, so that the labels do not flicker.
std::vector<Probe> probes_in_view(const Picture& picture, double step) {
  std::vector<Probe> probes;
  const double first = (std::floor(std::max(picture.view.top, 0.0) / step) + 0.5) * step;
  for (int i = 0; first + i * step < std::min(picture.view.bottom, picture.diagram.layout.size.y); ++i) {
    if (const Node* node = node_at(picture.diagram, first + i * step)) probes.push_back({first + i * step, node});
  }
  return probes;
}

std::string_view first_parts(std::string_view module, int depth) {
  std::size_t end = 0;
  for (int part = 0; part < depth && end < module.size(); ++part) {
    end = std::min(module.find('.', end + 1), module.size());
  }
  return module.substr(0, end);
}

auto runs_of(const std::vector<Probe>& probes, int depth) {
  return std::views::chunk_by(probes, [depth](const Probe& a, const Probe& b) {
    return b.node->module.empty() || first_parts(a.node->module, depth) == first_parts(b.node->module, depth);
  });
}

/// The least depth that tells at least a few parts apart, and then as deep as still leaves most of them two lines.
int depth_for(const std::vector<Probe>& probes) {
  constexpr int deepest = 8;
  constexpr std::ptrdiff_t few = 4;
  const auto count = [&](int depth) { return std::ranges::distance(runs_of(probes, depth)); };
  int depth = 1;
  while (depth < deepest && (count(depth) < few || 2 * count(depth + 1) <= std::ssize(probes))) ++depth;
  return depth;
}

std::string operator_label(const Node& node) {
  const std::string name(node.kind == NodeKind::call ? plain_operator_name(node.target) : node.name);
  const auto result = result_of(node);
  return result ? name + "  " + format_sizes(result->sizes) : name;
}

}  // namespace

void paint_outline(Painter& painter, const Picture& picture) {
  constexpr double widest_label = 360;
  const double step = line_height / picture.project.scale.y;
  const std::vector<Probe> probes = probes_in_view(picture, step);
  const double x = picture.project(Point{picture.diagram.layout.size.x, 0}).x + 34;
  const auto height_of = [&](double y) { return picture.project(Point{0, y}).y; };
  if (std::ranges::all_of(probes, [](const Probe& probe) { return probe.node->module.empty(); })) {
    const auto same_node = [](const Probe& a, const Probe& b) { return a.node == b.node; };
    for (const auto& run : std::views::chunk_by(probes, same_node)) {
      paint_fitted(painter, {x, height_of(run.front().y)}, operator_label(*run.front().node),
                   {picture.palette.muted_text, 12}, widest_label);
    }
    return;
  }
  const int depth = depth_for(probes);
  for (const auto& run : runs_of(probes, depth)) {
    const std::string_view module = first_parts(run.front().node->module, depth);
    if (module.empty()) continue;
    const double top = height_of(run.front().y - step / 2) + 2;
    const double bottom = height_of(run.back().y + step / 2) - 2;
    painter.line({x, top}, {x, bottom}, {picture.palette.muted_text, 2});
    paint_fitted(painter, {x + 8, (top + bottom) / 2}, module, {picture.palette.text, 12}, widest_label);
  }
}

}  // namespace dimscope
