#include "views/layout/diagram.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/graph/adjacency.hpp"
#include "views/layout/cards.hpp"

namespace dimscope {
namespace {

using layered::Index;
using layered::none;

bool is_scalar(const Node& node) { return !node.val.scalar.empty() || !node.spec.scalar.empty(); }

/// Whether each node depends on an input, rather than on weights alone.
std::vector<bool> follows_an_input(const Graph& graph, const Adjacency& edges) {
  std::vector<bool> follows(graph.size());
  for (Index node = 0; node < graph.size(); ++node) {
    follows[node] = is_user_input(*graph.nodes()[node]) ||
                    std::ranges::any_of(edges.inputs[node], [&](Index input) { return follows[input]; });
  }
  return follows;
}

/// Fills in the topology. Returns the node that each edge starts from, which a folded module would hide.
std::vector<Index> join_cards(Diagram& diagram, const Adjacency& edges) {
  const std::vector<NodePtr>& nodes = diagram.graph->nodes();
  const std::vector<bool> flows = follows_an_input(*diagram.graph, edges);
  const bool has_input = std::ranges::any_of(nodes, [](const NodePtr& node) { return is_user_input(*node); });
  layered::Topology& topology = diagram.topology;
  topology.vertices = static_cast<Index>(diagram.cards.size());
  std::vector<Index> starts;
  std::vector<Index> last_user(topology.vertices, none);
  for (Index to = 0; to < topology.vertices; ++to) {
    const Card& card = diagram.cards[to];
    const std::size_t edges_before = starts.size();
    for (const Index node : card.members.empty() ? std::span(&card.node, 1) : std::span(card.members)) {
      for (const Index input : edges.inputs[node]) {
        const Index from = diagram.card_of_node[input];
        if (from == none || from == to || std::exchange(last_user[from], to) == to) continue;
        const bool minor = nodes[node]->kind == NodeKind::output || (has_input && !flows[input]) ||
                           is_scalar(*nodes[input]) || is_scalar(*nodes[node]);
        topology.edges.push_back({from, to, minor});
        starts.push_back(input);
      }
    }
    if (flows[card.node] && starts.size() == edges_before) topology.inputs.push_back(to);
  }
  return starts;
}

void note_missing_edges(Diagram& diagram, const Adjacency& edges, const std::vector<Index>& starts) {
  for (Index i = 0; i < diagram.topology.edges.size(); ++i) {
    const layered::Edge& edge = diagram.topology.edges[i];
    if (diagram.ranking.is_stub[i]) {
      diagram.stubs.push_back(i);
      diagram.cards[edge.from].continues = true;
      add_line(diagram.cards[edge.to], {CardLine::Kind::remote, starts[i]});
    } else {
      diagram.cards[edge.from].has_edges_out = true;
    }
  }
  for (Card& card : diagram.cards) {
    const auto is_hidden = [&](Index user) { return diagram.card_of_node[user] == none; };
    card.continues = card.continues || std::ranges::any_of(edges.users[card.result], is_hidden);
  }
}

Subgraphs bodies_in_graph(const Graph& graph, std::span<const Index> inputs) {
  Subgraphs bodies;
  for (const Index input : inputs) {
    const Node& node = *graph.nodes()[input];
    const auto body = node.kind == NodeKind::get_attr ? graph.subgraphs().find(node.target) : graph.subgraphs().end();
    if (body != graph.subgraphs().end() && body->second) bodies.insert(*body);
  }
  return bodies;
}

/// Lays out the bodies of the opened nodes, side by side below the card's text. False if stopped.
bool open_cards(Diagram& diagram, const Adjacency& edges, const DiagramOptions& options,
                const DiagramContext& context) {
  DiagramOptions inner = options;
  inner.focus.clear();
  for (Index index = 0; index < diagram.cards.size(); ++index) {
    Card& card = diagram.cards[index];
    if (!card.module.empty()) continue;
    const Node& node = *diagram.graph->nodes()[card.node];
    Subgraphs bodies = bodies_in_graph(*diagram.graph, edges.inputs[card.node]);
    const bool foreign = bodies.empty() && context.bodies_of && node.target == targets::delegate;
    if (foreign) bodies = context.bodies_of(node);
    card.can_open = !bodies.empty();
    if (!card.can_open || !options.opened.contains(node.id)) continue;
    Point offset{card_size::padding, text_height(card) + card_size::line + 4};
    for (const auto& [name, body] : bodies) {
      const DiagramPtr inset = make_diagram(body, foreign ? DiagramOptions{} : inner, {.stop = context.stop});
      if (!inset) return false;
      card.insets.push_back({name, offset, inset, foreign});
      offset.x += inset->layout.size.x + card_size::padding;
    }
    diagram.opened_cards.push_back(index);
  }
  return true;
}

Point size_of(const Card& card) {
  Point size{card_size::width, text_height(card)};
  for (const Inset& inset : card.insets) {
    const Point end = inset.offset + inset.diagram->layout.size + Point{card_size::padding, card_size::padding};
    size = {std::max(size.x, end.x), std::max(size.y, end.y)};
  }
  return size;
}

layered::Hint hint_for(const Node& node, const DiagramContext& context) {
  const Diagram& previous = *context.previous;
  const auto card_of = [&](std::optional<NodeId> id) {
    const auto index = id ? previous.graph->index_of(*id) : std::nullopt;
    return index ? previous.card_of_node[*index] : none;
  };
  Index card = card_of(context.matching ? context.matching->before_of(node.id) : node.id);
  if (card != none) return {previous.layout.boxes[card].centre().x, previous.layout.trunk_x[card]};
  // A node made from weights alone, such as their transpose, does not belong in its origin's column.
  if (!context.matching && node.origins.size() == 1 && node.inputs().size() > 1) card = card_of(node.origins.front());
  return card == none ? layered::Hint{} : layered::Hint{previous.layout.boxes[card].centre().x};
}

/// After a pass that changed only metadata, the previous layout still holds.
bool fits_layout_of(const Diagram& diagram, const std::vector<Point>& sizes, const Diagram& previous) {
  return diagram.topology == previous.topology && std::ranges::equal(sizes, previous.layout.boxes, {}, {}, &Rect::size);
}

std::optional<layered::Layout> lay_out(const Diagram& diagram, const DiagramContext& context) {
  std::vector<Point> sizes;
  for (const Card& card : diagram.cards) sizes.push_back(size_of(card));
  std::vector<layered::Hint> hints;
  if (context.previous) {
    if (fits_layout_of(diagram, sizes, *context.previous)) return context.previous->layout;
    for (const Card& card : diagram.cards) hints.push_back(hint_for(*diagram.graph->nodes()[card.node], context));
  }
  return layered::place_vertices(diagram.topology, diagram.ranking, sizes, hints, context.stop);
}

std::vector<Band> bands_of(const Diagram& diagram) {
  const std::vector<Rect>& boxes = diagram.layout.boxes;
  std::vector<Band> bands;
  for (const layered::Row& row : diagram.layout.rows) {
    if (row.vertices.empty()) continue;
    const Card& middle = diagram.cards[row.vertices[(row.vertices.size() - 1) / 2]];
    bands.push_back({row.top, boxes[row.vertices.front()].left, boxes[row.vertices.back()].right,
                     diagram.graph->nodes()[middle.node]->id, middle.layout});
  }
  return bands;
}

}  // namespace

const Diagram* Diagram::holder_of(NodeId id) const {
  if (const auto index = graph->index_of(id); index && card_of_node[*index] != none) return this;
  for (const Index card : opened_cards) {
    for (const Inset& inset : cards[card].insets) {
      if (const Diagram* holder = inset.foreign ? nullptr : inset.diagram->holder_of(id)) return holder;
    }
  }
  return nullptr;
}

const Inset* Diagram::blob_of(NodeId id) const {
  const auto index = graph->index_of(id);
  if (!index || card_of_node[*index] == none) return nullptr;
  const std::vector<Inset>& insets = cards[card_of_node[*index]].insets;
  return insets.empty() || !insets.front().foreign ? nullptr : insets.data();
}

std::optional<Rect> Diagram::rect_of(NodeId id, std::optional<NodeId> inside) const {
  if (const Inset* blob = inside ? blob_of(id) : nullptr) {
    if (const auto rect = blob->diagram->rect_of(*inside)) return rect->moved(rect_of(id)->corner() + blob->offset);
  }
  if (const auto index = graph->index_of(id); index && card_of_node[*index] != none) {
    const Index card = card_of_node[*index];
    const std::vector<CardLine>& lines = cards[card].lines;
    const auto line = std::ranges::find(lines, *index, &CardLine::node);
    return line == lines.end() ? layout.boxes[card] : line_rect(*this, card, line - lines.begin());
  }
  for (const Index card : opened_cards) {
    for (const Inset& inset : cards[card].insets) {
      const auto rect = inset.foreign ? std::nullopt : inset.diagram->rect_of(id);
      if (rect) return rect->moved(layout.boxes[card].corner() + inset.offset);
    }
  }
  return std::nullopt;
}

std::optional<DiagramHit> Diagram::hit(Point point) const {
  const auto vertex = layout.vertex_at(point);
  if (!vertex) return std::nullopt;
  const Card& card = cards[*vertex];
  for (const Inset& inset : card.insets) {
    if (auto inner = inset.diagram->hit(point - layout.boxes[*vertex].corner() - inset.offset)) {
      if (inset.foreign) inner->delegate = graph->nodes()[card.node];
      return inner;
    }
  }
  for (std::size_t line = 0; line < card.lines.size(); ++line) {
    if (line_rect(*this, *vertex, line).contains(point)) {
      return DiagramHit{graph->nodes()[card.lines[line].node], graph};
    }
  }
  return DiagramHit{graph->nodes()[card.node], graph, card.module, card.can_open};
}

DiagramPtr make_diagram(GraphPtr graph, const DiagramOptions& options, const DiagramContext& context) {
  const auto diagram = std::make_shared<Diagram>();
  diagram->graph = std::move(graph);
  const Adjacency edges(*diagram->graph);
  deal_cards(*diagram, edges, options);
  const std::vector<Index> starts = join_cards(*diagram, edges);
  diagram->ranking = layered::rank_vertices(diagram->topology);
  note_missing_edges(*diagram, edges, starts);
  if (!open_cards(*diagram, edges, options, context)) return nullptr;
  auto layout = lay_out(*diagram, context);
  if (!layout) return nullptr;
  diagram->layout = std::move(*layout);
  diagram->bands = bands_of(*diagram);
  return diagram;
}

std::optional<NodeId> neighbour_of(const Diagram& diagram, std::optional<NodeId> id, Way way) {
  const auto node_of = [&](Index card) { return diagram.graph->nodes()[diagram.cards[card].node]->id; };
  const auto index = id ? diagram.graph->index_of(*id) : std::nullopt;
  if (diagram.cards.empty()) return std::nullopt;
  if (!index || diagram.card_of_node[*index] == none) {
    return node_of(diagram.topology.inputs.empty() ? 0 : diagram.topology.inputs.front());
  }
  const Index card = diagram.card_of_node[*index];
  const Point here = diagram.layout.boxes[card].centre();
  std::vector<Index> candidates;
  for (const layered::Edge& edge : diagram.topology.edges) {
    if (way == Way::up && edge.to == card) candidates.push_back(edge.from);
    if (way == Way::down && edge.from == card) candidates.push_back(edge.to);
  }
  for (const Index other : diagram.layout.rows[diagram.ranking.rank[card]].vertices) {
    const double x = diagram.layout.boxes[other].centre().x;
    if ((way == Way::left && x < here.x) || (way == Way::right && x > here.x)) candidates.push_back(other);
  }
  const auto distance = [&](Index other) {
    const Point to = diagram.layout.boxes[other].centre() - here;
    return std::hypot(to.x, to.y);
  };
  return candidates.empty() ? std::nullopt : std::optional(node_of(std::ranges::min(candidates, {}, distance)));
}

int deepest_module(const Graph& graph) {
  int deepest = 0;
  for (const NodePtr& node : graph.nodes()) {
    if (!node->module.empty()) deepest = std::max(deepest, 1 + static_cast<int>(std::ranges::count(node->module, '.')));
  }
  return deepest;
}

bool toggle_open(DiagramOptions& options, const DiagramHit& hit) {
  if (!hit.module.empty()) {
    options.folded.erase(hit.module);
    options.unfolded.insert(hit.module);
    return true;
  }
  if (hit.can_open && options.opened.erase(hit.node->id) == 0) options.opened.insert(hit.node->id);
  return hit.can_open;
}

}  // namespace dimscope
