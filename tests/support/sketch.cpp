#include "tests/support/sketch.hpp"

#include <utility>

#include "model/base/text.hpp"

namespace dimscope {

NodeId Sketch::add(Node node, const std::string& stem, const std::vector<NodeId>& inputs) {
  const auto id = static_cast<NodeId>(first_id_ + nodes_.size());
  node.id = id;
  node.name = fmt::format("{}_{}", stem, std::to_underlying(id));
  for (const NodeId input : inputs) node.args.push_back({"", {input}});
  nodes_.push_back(std::move(node));
  set_order(id, contiguous_order(4));
  return id;
}

NodeId Sketch::input() { return add({.kind = NodeKind::placeholder, .role = InputRole::user_input}, "x", {}); }

NodeId Sketch::weight(std::string contents) {
  return add({.kind = NodeKind::placeholder, .role = InputRole::parameter, .constant = std::move(contents)}, "p", {});
}

NodeId Sketch::call(const std::string& op, const std::vector<NodeId>& inputs) {
  return add({.target = "test::" + op, .module = module}, op, inputs);
}

NodeId Sketch::output(const std::vector<NodeId>& results) { return add({.kind = NodeKind::output}, "output", results); }

NodeId Sketch::transformer_layer(NodeId x, NodeId mask) {
  const auto linear = [&](NodeId input) { return call("mm", {input, call("permute", {weight()})}); };
  const NodeId normed = call("norm", {x, weight()});
  const NodeId q = linear(normed);
  const NodeId k = linear(normed);
  const NodeId v = linear(normed);
  const NodeId scores = call("softmax", {call("add", {call("bmm", {q, k}), mask})});
  const NodeId attended = call("add", {x, linear(call("bmm", {scores, v}))});
  return call("add", {attended, linear(call("gelu", {linear(call("norm", {attended, weight()}))}))});
}

Node& Sketch::operator[](NodeId id) { return nodes_.at(std::to_underlying(id) - first_id_); }

void Sketch::set_order(NodeId id, const DimOrder& order) {
  const Dims sizes{1, 4, 8, 8};
  (*this)[id].val = Val::of({.sizes = sizes, .strides = strides_for(sizes, order), .dim_order = order});
}

GraphPtr Sketch::graph() const {
  std::vector<NodePtr> nodes;
  for (const Node& node : nodes_) nodes.push_back(std::make_shared<const Node>(node));
  return std::make_shared<const Graph>(std::move(nodes), subgraphs);
}

GraphPtr chain_graph(int nodes) {
  Sketch sketch;
  NodeId last = sketch.input();
  for (int i = 2; i < nodes; ++i) last = sketch.call("relu", {last});
  sketch.output({last});
  return sketch.graph();
}

GraphPtr fan_graph(int nodes) {
  Sketch sketch;
  const NodeId x = sketch.input();
  std::vector<NodeId> branches;
  for (int i = 3; i < nodes; ++i) branches.push_back(sketch.call("relu", {x}));
  sketch.output({sketch.call("cat", branches)});
  return sketch.graph();
}

GraphPtr transformer_graph(int nodes) {
  Sketch sketch;
  NodeId last = sketch.input();
  const NodeId mask = sketch.input();
  for (int layer = 0; std::cmp_less(std::to_underlying(last), nodes); ++layer) {
    sketch.module = fmt::format("layers.{}.block", layer);
    last = sketch.transformer_layer(last, mask);
  }
  sketch.output({last});
  return sketch.graph();
}

}  // namespace dimscope
