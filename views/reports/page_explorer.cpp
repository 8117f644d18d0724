#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"
#include "views/layout/operator_kind.hpp"
#include "views/reports/page.hpp"

namespace dimscope::page {
namespace {

/// Keeps a report to about 10 MB. Later stops are left out, unless they have a finding.
constexpr std::size_t most_nodes = 150'000;

/// Gives each distinct item a number.
template <class Item>
class Numbering {
 public:
  std::size_t operator()(const Item& item) {
    const auto [place, is_new] = numbers_.try_emplace(item, items.size());
    if (is_new) items.push_back(item);
    return place->second;
  }

  Json items = Json::array();

 private:
  std::map<Item, std::size_t> numbers_;
};

/// For each card, the SVG path of the edges that leave it, measured from its corner so that layers share their paths.
std::vector<std::string> edge_paths(const Diagram& diagram) {
  const layered::Layout& layout = diagram.layout;
  std::vector<std::string> paths(diagram.cards.size());
  const auto at = [&](layered::Index card, double x, double y) {
    return fmt::format("{:.0f} {:.0f}", x - layout.boxes[card].left, y - layout.boxes[card].top);
  };
  std::unordered_map<layered::Index, double> trunk_tops;
  for (std::size_t rank = 0; rank < layout.rows.size(); ++rank) {
    const layered::Row& row = layout.rows[rank];
    for (const layered::Index card : row.vertices) {
      const Rect& box = layout.boxes[card];
      if (diagram.cards[card].has_edges_out) {
        paths[card] += fmt::format("M{}L{}", at(card, box.centre().x, box.bottom), at(card, box.centre().x, row.exit));
      }
    }
    for (const auto& [source, last_rank, x] : row.trunks) {
      const double top = trunk_tops.try_emplace(source, row.top).first->second;
      if (rank == last_rank) paths[source] += fmt::format("M{}L{}", at(source, x, top), at(source, x, row.exit));
    }
    for (const auto& [source, target, from, to] : row.links) {
      const double next = layout.rows[rank + 1].top;
      paths[source] += fmt::format("M{0}C{1} {2} {3}", at(source, from, row.exit), at(source, from, next),
                                   at(source, to, row.exit), at(source, to, next));
      if (target != layered::none) paths[source] += "m-3 -5l3 5l3 -5";
    }
  }
  return paths;
}

template <class Tensor>
std::string order_text(const Meta<Tensor>& meta) {
  return meta.at(0) ? format_order(meta.at(0)->dim_order) : "";
}

std::string change_text(const NodeChange& change) {
  std::vector<std::string> parts;
  for (const FieldChange& field : change.fields) {
    if (is_telling(field)) parts.push_back(describe(field));
  }
  return parts.empty() ? std::string(name_of(change.kind)) : fmt::format("{}", fmt::join(parts, "; "));
}

std::int64_t place_in(const Graph& graph, std::optional<NodeId> id) {
  const auto index = id ? graph.index_of(*id) : std::nullopt;
  return index ? static_cast<std::int64_t>(*index) : -1;
}

class Writer {
 public:
  Json write(const Explorer& explorer) {
    Json stops = Json::array();
    for (const Stop& stop : explorer.stops) {
      if (node_count_ < most_nodes || !stop.marks.empty() || &stop == &explorer.stops.back()) {
        stops.push_back(stop_json(stop));
      }
    }
    return {{"leftOut", explorer.stops.size() - stops.size()},
            {"start", {{"step", printable(explorer.start.step)}, {"node", printable(explorer.start.node)}}},
            {"stops", std::move(stops)},
            {"graphs", std::move(graphs_)},
            {"nodes", std::move(nodes_.items)},
            {"texts", std::move(texts_.items)}};
  }

 private:
  std::size_t text(std::string_view words) { return texts_(printable(words)); }

  std::size_t node_number(const Node& node) {
    if (const auto known = known_nodes_.find(&node); known != known_nodes_.end()) return known->second;
    const auto result = result_of(node);
    const bool is_call = node.kind == NodeKind::call;
    return known_nodes_[&node] =
               nodes_({text(node.name), text(is_call ? node.target : name_of(node.kind)),
                       text(is_call ? plain_operator_name(node.target) : node.name),
                       text(result ? name_of(result->dtype) : ""), text(result ? format_sizes(result->sizes) : ""),
                       text(order_text(node.val)), text(order_text(node.spec)), text(node.source.location()),
                       std::to_underlying(operator_kind(node)), std::to_underlying(layout_class_of(node))});
  }

  Json cards_json(const Diagram& diagram) {
    const std::vector<std::string> paths = edge_paths(diagram);
    Json cards = Json::array();
    for (std::size_t index = 0; index < diagram.cards.size(); ++index) {
      const Card& card = diagram.cards[index];
      const Rect& box = diagram.layout.boxes[index];
      Json row = {
          card.node,           card.result, std::lround(box.left), std::lround(box.top), std::lround(box.height()),
          texts_(paths[index])};
      for (const CardLine& line : card.lines) row.push_back(line.node);
      cards.push_back(std::move(row));
    }
    return cards;
  }

  std::size_t graph_number(const GraphPtr& graph, const NodeMatching* from_last = nullptr) {
    const auto [place, is_new] = known_graphs_.try_emplace(graph.get(), graphs_.size());
    if (!is_new) return place->second;
    node_count_ += graph->size();
    last_ = make_diagram(graph, {}, {.previous = last_.get(), .matching = from_last});
    Json nodes = Json::array();
    for (const NodePtr& node : graph->nodes()) nodes.push_back(node_number(*node));
    graphs_.push_back({{"nodes", std::move(nodes)}, {"cards", cards_json(*last_)}, {"cardOf", last_->card_of_node}});
    return place->second;
  }

  void add_changes(Json& json, const Stop& stop, const GraphDiff& diff) {
    for (const NodePtr& node : stop.after->nodes()) {
      json["partners"].push_back(place_in(*stop.before, diff.matching.before_of(node->id)));
    }
    for (const NodeChange& change : diff.changes) {
      if (!change.scope.empty() || !is_telling(change)) continue;
      const Graph& graph = change.after ? *stop.after : *stop.before;
      json["changes"].push_back(
          {std::to_underlying(change.kind), place_in(graph, change.node().id), text(change_text(change))});
    }
  }

  Json stop_json(const Stop& stop) {
    Json json = {{"title", printable(stop.title)}, {"depth", stop.depth},      {"before", nullptr},
                 {"partners", Json::array()},      {"changes", Json::array()}, {"marks", Json::array()}};
    if (stop.before) {
      json["before"] = graph_number(stop.before);
      add_changes(json, stop, stop.diff ? *stop.diff : diff_graphs(*stop.before, *stop.after));
    }
    json["after"] = graph_number(stop.after, stop.diff ? &stop.diff->matching : nullptr);
    for (const NodePtr& node : stop.after->nodes()) {
      const auto mark = stop.marks.find(node->id);
      if (mark == stop.marks.end()) continue;
      json["marks"].push_back({place_in(*stop.after, node->id),
                               text(fmt::format("{} {}", symbol_of(mark->second.kind), mark->second.label))});
    }
    return json;
  }

  Numbering<std::string> texts_;
  Numbering<std::vector<std::size_t>> nodes_;
  std::unordered_map<const Node*, std::size_t> known_nodes_;
  std::unordered_map<const Graph*, std::size_t> known_graphs_;
  Json graphs_ = Json::array();
  DiagramPtr last_;
  std::size_t node_count_ = 0;
};

}  // namespace

std::string to_json(const Explorer& explorer) {
  std::string json;
  for (const char character : dump_json(Writer().write(explorer))) {
    if (character == '<') {
      json += "\\u003c";
    } else {
      json += character;
    }
  }
  return json;
}

}  // namespace dimscope::page
