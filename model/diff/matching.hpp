#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

#include "model/graph/graph.hpp"
#include "model/tensor/array.hpp"

namespace dimscope {

/// Which node of one graph became which of another. One to one.
class NodeMatching {
 public:
  void reserve(std::size_t pairs);
  void add(NodeId before, NodeId after);

  [[nodiscard]] std::optional<NodeId> after_of(NodeId before) const;
  [[nodiscard]] std::optional<NodeId> before_of(NodeId after) const;
  [[nodiscard]] std::size_t size() const { return after_of_.size(); }

 private:
  std::unordered_map<NodeId, NodeId> after_of_;
  std::unordered_map<NodeId, NodeId> before_of_;
};

/// Whether an id means the same node in both graphs.
enum class Lineage : std::uint8_t {
  shared,    ///< Two snapshots of one compile.
  separate,  ///< Two files, or a snapshot and a program.
};

/// The contents of a weight or constant, if they are at hand.
using DataSource = std::function<std::optional<Array>(const Node&)>;

/// How two graphs relate, and where their weights are. Without data, constants are told apart by their keys.
struct MatchOptions {
  Lineage lineage = Lineage::shared;
  DataSource data_before;
  DataSource data_after;
};

/// By id and origin where the lineage is shared, and by structure for whatever that leaves. Never by a node's index.
/// Takes near-linear time.
NodeMatching match_nodes(const Graph& before, const Graph& after, const MatchOptions& options = {});

/// What an operator keeps through lowering: "aten::clone" and "dim_order_ops::_clone_dim_order.out" give "clone".
std::string operator_family(std::string_view target);

}  // namespace dimscope
