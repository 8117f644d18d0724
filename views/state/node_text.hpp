#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/diff/diff.hpp"
#include "model/graph/graph.hpp"

namespace dimscope {

/// What the tables show of a node: its first tensor, as its val and its spec have it.
struct NodeFacts {
  const TensorVal* val = nullptr;
  const TensorSpec* spec = nullptr;

  explicit NodeFacts(const Node& node, std::size_t item = 0) : val(node.val.at(item)), spec(node.spec.at(item)) {}

  [[nodiscard]] const Dims* sizes() const;
  [[nodiscard]] std::string dtype() const;
  [[nodiscard]] bool orders_differ() const {
    return val != nullptr && spec != nullptr && val->dim_order != spec->dim_order;
  }
};

/// The operator; for other nodes, what they are: "input", "parameter", "output".
std::string operator_text(const Node& node);
/// With expressions where the sizes are symbolic.
std::string sizes_text(const TensorVal& val);

/// One row of val beside spec. A side that has no such field is empty.
struct FieldPair {
  const char* name;
  std::string val;
  std::string spec;
  bool differs = false;
};
std::vector<FieldPair> val_beside_spec(const NodeFacts& facts);

/// The fields of a change with the most telling first: dim orders, and bookkeeping last.
std::vector<const FieldChange*> by_importance(const std::vector<FieldChange>& fields);
/// "added", or the most telling field and how many more there are.
std::string summarise(const NodeChange& change);
/// As `describe`, with an arrow.
std::string change_text(const FieldChange& change);

/// The node with its arguments, val, spec and source, for the clipboard.
std::string node_as_text(const Node& node, const Graph& graph);

}  // namespace dimscope
