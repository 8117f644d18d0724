#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "model/graph/graph.hpp"

namespace dimscope {

/// Builds the graph that Backend::spell_out gives, node by node.
class Spelling {
 public:
  explicit Spelling(const Graph& graph);

  /// Under an id of its own, which no trace has.
  NodeId add(Node node);
  NodeId add_call(std::string target, std::vector<NamedArgument> args, Val val);
  NodeId add_permute(NodeId input, DimsView dims);
  /// Gives the id of `original` to the last node that was added, so that its users read that one.
  void stand_for(const Node& original);
  void keep(const NodePtr& node);

  /// Of a node that has been added or kept. Null unless it has one tensor.
  [[nodiscard]] const TensorVal* val_of(NodeId id) const;
  /// The same under another dtype. Absent if there is none.
  [[nodiscard]] Val val_as(NodeId id, DType dtype) const;

  /// Null if every node was only kept.
  GraphPtr finish() &&;

 private:
  const Graph& graph_;
  std::vector<NodePtr> nodes_;
  std::unordered_map<NodeId, const Node*> by_id_;
  std::uint32_t next_id_;
};

/// For a tensor whose strides do not matter.
Val dense_val(DType dtype, Dims sizes);

/// The permutation that undoes `dims`.
Dims inverse_of(DimsView dims);

}  // namespace dimscope
