#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/diff/matching.hpp"
#include "model/graph/graph.hpp"
#include "views/layout/geometry.hpp"
#include "views/layout/layered.hpp"
#include "views/layout/node_result.hpp"

namespace dimscope {

/// What to show of a graph. The default is all of it, with subgraphs closed.
struct DiagramOptions {
  /// Folds each module whose path has this many parts ("layers.0" has two) into one card. 0 folds none.
  int fold_depth = 0;
  std::set<std::string> folded;    ///< Modules to fold whatever the depth.
  std::set<std::string> unfolded;  ///< Modules to show whatever the depth; their children are then folded.
  std::set<NodeId> opened;         ///< Delegate calls and branches whose graphs are drawn inside their cards.
  /// If not empty, only these nodes and those within `focus_radius` edges of them are drawn.
  std::vector<NodeId> focus;
  int focus_radius = 2;

  bool operator==(const DiagramOptions&) const = default;
};

struct Diagram;
using DiagramPtr = std::shared_ptr<const Diagram>;

/// A line of a card that stands for an operand with no edge.
struct CardLine {
  enum class Kind : std::uint8_t {
    attached,  ///< A weight, constant or allocation that only this card uses, and that is drawn nowhere else.
    remote,    ///< A node that is too far away for an edge, or outside the focus.
  };
  Kind kind = Kind::attached;
  layered::Index node = 0;  ///< Into the graph's nodes.
};

/// An opened subgraph.
struct Inset {
  std::string name;
  Point offset;  ///< From the card's corner.
  DiagramPtr diagram;
  bool foreign = false;  ///< From `bodies_of`, so its ids are its own and nothing in it is decorated.
};

/// One vertex of the layout: a node, or a folded module.
struct Card {
  layered::Index node = 0;    ///< Into the graph's nodes. For a module, the last of its members.
  layered::Index result = 0;  ///< The node whose value leaves the card: `node`, or its only getitem in use.
  std::string module;         ///< Set only for a folded module.
  /// Empty if the card is just `node`. Otherwise that and all that is merged with it: getitems, or a module's nodes.
  std::vector<layered::Index> members;
  std::vector<CardLine> lines;
  std::size_t lines_left_out = 0;
  std::vector<Inset> insets;
  LayoutClass layout = LayoutClass::contiguous;  ///< Of its result.
  bool slim = false;                             ///< A getitem, which needs only one line.
  bool can_open = false;
  bool has_edges_out = false;
  bool continues = false;  ///< Some user is not joined to it by an edge.
};

/// All that is drawn of a row when it is a pixel or less in height. Kept apart so that drawing thousands reads little.
struct Band {
  double top = 0;
  double left = 0;
  double right = 0;
  NodeId node{};  ///< The row's middle card.
  LayoutClass layout = LayoutClass::contiguous;
};

/// What lies under a point.
struct DiagramHit {
  NodePtr node;           ///< For a folded module, the last of its members.
  GraphPtr graph;         ///< The graph that holds it: the diagram's, or an opened subgraph.
  std::string module;     ///< Set if this is a folded module.
  bool can_open = false;  ///< The node has a subgraph, open or not.
  NodePtr delegate;       ///< Set if the node is in a graph from `bodies_of`, whose ids mean nothing outside it.
};

/// A graph laid out. Immutable, and free of text, which is made only for what is in view.
struct Diagram {
  GraphPtr graph;
  std::vector<Card> cards;
  layered::Topology topology;  ///< Its vertices are the cards.
  layered::Ranking ranking;
  layered::Layout layout;
  std::vector<Band> bands;                   ///< One for each row that has a card.
  std::vector<layered::Index> card_of_node;  ///< By index in the graph; `none` outside the focus.
  std::vector<layered::Index> opened_cards;
  std::vector<layered::Index> stubs;  ///< The edges that are drawn only for the selected node.

  [[nodiscard]] Rect bounds() const { return Rect::at({}, layout.size); }
  /// A node's card, its line on another's card, or its folded module. Looks into opened subgraphs too.
  /// `inside` is a node of that one's blob, which counts if the blob is open.
  [[nodiscard]] std::optional<Rect> rect_of(NodeId id, std::optional<NodeId> inside = {}) const;
  /// The diagram, this or an opened one, that has the node's card. Null if there is none.
  [[nodiscard]] const Diagram* holder_of(NodeId id) const;
  /// The opened blob of that delegate call. Null if there is none.
  [[nodiscard]] const Inset* blob_of(NodeId id) const;
  [[nodiscard]] std::optional<DiagramHit> hit(Point point) const;
};

struct DiagramContext {
  /// The diagram shown before. Nodes that survive keep their order, and new ones start where their origin was.
  const Diagram* previous = nullptr;
  /// From the previous diagram's graph to this one, where their ids are unrelated.
  const NodeMatching* matching = nullptr;
  /// Graphs that a node holds but Graph::subgraphs lacks, such as a delegate's blob. Called once for each delegate.
  std::function<Subgraphs(const Node&)> bodies_of;
  std::stop_token stop;
};

/// Fit for a worker thread. Returns null only if stopped.
DiagramPtr make_diagram(GraphPtr graph, const DiagramOptions& options = {}, const DiagramContext& context = {});

enum class Way : std::uint8_t { up, down, left, right };

/// The nearest card that an edge leads to or from, or the next one in the row. With no node, the first input.
std::optional<NodeId> neighbour_of(const Diagram& diagram, std::optional<NodeId> id, Way way);

/// The most parts that any node's module path has: the largest useful `fold_depth`.
int deepest_module(const Graph& graph);

/// Opens what was hit if it is folded or closed, and closes it if it is an open subgraph. False if it is neither.
bool toggle_open(DiagramOptions& options, const DiagramHit& hit);

}  // namespace dimscope
