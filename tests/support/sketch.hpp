#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/graph/graph.hpp"

namespace dimscope {

/// A graph written by hand. Every node is a contiguous float32 [1,4,8,8] until a test edits it.
class Sketch {
 public:
  /// Ids count up from `first_id`, so that two sketches need have none in common.
  explicit Sketch(std::uint32_t first_id = 0) : first_id_(first_id) {}

  NodeId input();
  NodeId weight(std::string contents = {});
  /// `op` is a bare name: "add" calls "test::add".
  NodeId call(const std::string& op, const std::vector<NodeId>& inputs);
  NodeId output(const std::vector<NodeId>& results);

  /// One transformer layer: attention under `mask`, then an MLP, each with a skip connection.
  NodeId transformer_layer(NodeId x, NodeId mask);

  Node& operator[](NodeId id);
  void set_order(NodeId id, const DimOrder& order);
  [[nodiscard]] GraphPtr graph() const;

  std::string module;  ///< Of the nodes that are added next.
  Subgraphs subgraphs;

 private:
  NodeId add(Node node, const std::string& stem, const std::vector<NodeId>& inputs);

  std::uint32_t first_id_;
  std::vector<Node> nodes_;
};

/// Graphs of about `nodes` nodes in the shapes that strain a layout.
GraphPtr chain_graph(int nodes);
GraphPtr fan_graph(int nodes);
GraphPtr transformer_graph(int nodes);

}  // namespace dimscope
