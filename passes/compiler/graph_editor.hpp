#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/graph/graph.hpp"
#include "passes/compiler/compile.hpp"
#include "passes/meta/infer.hpp"

namespace dimscope {

enum class Vals : std::uint8_t {
  kept,      ///< The pass edits in place, and leaves every val as it was.
  retraced,  ///< The pass runs the graph on FakeTensors, which gives every call a new val.
};

/// Builds a pass's result while `rewrite` walks the graph in order. Edits concern the node being visited, which stays
/// as it is unless one of `update`, `replace` and `erase` is called. Untouched nodes are shared with the old graph.
class GraphEditor {
 public:
  using Visitor = std::function<void(const Node&, GraphEditor&)>;

  /// An earlier node, as edited.
  const Node& operator[](NodeId id) const;
  /// The val of an earlier node that is one tensor.
  [[nodiscard]] const TensorVal& val(NodeId id) const;

  /// Inserts a call before the visited node, with its source line, and infers its val. By default in its dialect.
  NodeId insert_call(std::string_view target, std::vector<NamedArgument> args, std::optional<Dialect> dialect = {});
  /// Inserts the node as it is, apart from an id, a name if it has none, and its lineage.
  NodeId insert(Node node);
  /// The visited node becomes this one, which has its id.
  void update(Node node);
  /// The visited node's users take `replacement` instead, and it goes.
  void replace(NodeId replacement);
  /// The same, but the node stays.
  void redirect_users(NodeId replacement) { replacements_[visited_->id] = replacement; }
  void erase() { settled_ = changed_ = true; }

 private:
  friend GraphPtr rewrite(const GraphPtr& graph, Compile& compile, Vals vals, const Visitor& visit);

  GraphEditor(const Graph& source, Compile& compile, Vals vals) : source_(source), compile_(compile), vals_(vals) {}
  void visit(NodePtr node, const Visitor& visitor);
  [[nodiscard]] NodeLookup lookup() const;
  [[nodiscard]] NodePtr retraced(NodePtr node) const;
  void append(NodePtr node);

  const Graph& source_;
  Compile& compile_;
  Vals vals_;
  std::vector<NodePtr> nodes_;
  std::unordered_map<NodeId, const Node*> by_id_;
  std::unordered_map<NodeId, NodeId> replacements_;
  NodePtr visited_;
  bool settled_ = false;
  bool changed_ = false;
};

/// Returns `graph` itself if nothing changed. An Error names the node.
GraphPtr rewrite(const GraphPtr& graph, Compile& compile, Vals vals, const GraphEditor::Visitor& visit);

/// The graph with every call's val inferred anew.
GraphPtr retrace(const GraphPtr& graph, Compile& compile);

/// Drops the calls and attributes whose results nothing uses, unless they have effects.
GraphPtr without_dead_code(const GraphPtr& graph);

/// A call's val, inferred from its inputs. Where we lack the rule, `known` serves: its val for these same inputs, or
/// null. Fails rather than guess.
Val require_val(const Node& node, const NodeLookup& find, Release release, const Val* known);

/// Replaces each node among the arguments by what `map` gives for it.
void map_inputs(Node& node, const std::function<NodeId(NodeId)>& map);
void set_argument(Node& node, std::string_view name, Argument value);
void remove_argument(Node& node, std::string_view name);
/// The first node among the arguments. Fails if there is none.
NodeId first_input(const Node& node);
/// The nodes that an out variant writes to.
std::vector<NodeId> out_arguments(const Node& node);
/// Absent if the argument is left out or None.
std::optional<MemoryFormat> memory_format_of(const Node& node);
bool is_assertion(std::string_view target);
/// Which item a getitem takes.
std::size_t item_index(const Node& getitem);
/// The output node's arguments, with lists opened.
std::vector<Argument> graph_results(const Node& output);
/// The placeholders that the graph's first results update.
std::vector<const Node*> mutated_placeholders(const Graph& graph);

/// One item of a tuple's val or spec. Absent if the tuple has no such tensor.
template <class Tensor>
Meta<Tensor> item_of(const Meta<Tensor>& tuple, std::size_t index) {
  return tuple.at(index) != nullptr ? Meta<Tensor>::of(*tuple.at(index)) : Meta<Tensor>{};
}

/// The output node's val or spec: the tuple of its results'.
template <class Tensor>
Meta<Tensor> gather_results(const Node& output, const GraphEditor& editor, Meta<Tensor> Node::* meta) {
  Meta<Tensor> tuple{.present = true, .is_tuple = true};
  for (const Argument& result : graph_results(output)) {
    const Tensor* tensor = result.get<NodeId>() != nullptr ? (editor[*result.get<NodeId>()].*meta).tensor() : nullptr;
    tuple.items.push_back(tensor != nullptr ? std::optional(*tensor) : std::nullopt);
  }
  return tuple;
}

}  // namespace dimscope
