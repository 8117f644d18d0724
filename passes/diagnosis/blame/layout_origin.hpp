#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "passes/diagnosis/detect/audit.hpp"

namespace dimscope {

/// Where an operand's layout began.
struct Origin {
  const Node* node = nullptr;
  DimOrder order;
  /// The order that the tensor had before, if the node or the pass changed it.
  std::optional<DimOrder> was;
  /// The pass that did it. Without one it is the input, the weight or the source line that `node` stands for.
  std::optional<LinkId> link;
  /// Set if the pass did no more than leave wrong metadata, which the compiler then believed.
  const Flaw* flaw = nullptr;
};

/// The dim order of the node's first tensor: its val's, or in a bare program its spec's. Null if it has none.
const DimOrder* order_of(const Node& node);

/// Follows layouts upstream within one graph.
class GraphOrigins {
 public:
  explicit GraphOrigins(const Graph& graph) : graph_(&graph) {}

  /// For a node that is not contiguous, the first that was not. For one that is, the copy that made it so, if any did.
  [[nodiscard]] Origin of(const Node& node);

 private:
  const Graph* graph_;
  std::unordered_map<NodeId, const Node*> firsts_;
};

/// Follows layouts back through a lane's passes, and then upstream. Remembers its walks, which many operands share.
class LayoutOrigins {
 public:
  explicit LayoutOrigins(const Audit& audit) : audit_(&audit) {}

  /// Of what `user` reads from `operand`, both nodes of `snapshot`.
  [[nodiscard]] Origin of(SnapshotId at, NodeId operand, std::optional<NodeId> user);

 private:
  class Walk;
  /// The upper end of a chain of nodes that one link gave a new layout.
  struct Source {
    const Node* first = nullptr;
    const Node* giver = nullptr;    ///< The operand of `first` that had the layout already.
    const Node* earlier = nullptr;  ///< The furthest node of the chain that was there before the link, as it was.
  };

  const Audit* audit_;
  std::map<SnapshotId, GraphOrigins> in_first_snapshots_;
  std::map<std::pair<SnapshotId, NodeId>, Source> sources_;  ///< By snapshot and node.
};

/// The nodes that lead from one node to another, both included. Only those two if none do.
std::vector<NodeId> path_between(const Graph& graph, NodeId from, NodeId to);

}  // namespace dimscope
