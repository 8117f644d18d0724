#pragma once

#include <string>

#include "model/trace/trace.hpp"

namespace dimscope {

/// Writes a trace by hand, for compiles that no release gives on request. Each step goes on from its lane's last graph.
class TraceSketch {
 public:
  static constexpr const char* users_file = "my_passes.py";
  static constexpr const char* stock_file = "executorch/passes.py";

  TraceSketch() { trace.lanes.push_back({.name = "forward", .method = "forward"}); }

  /// With no graph, the step changes nothing.
  StepId add(Step step, const GraphPtr& after = nullptr) {
    if (step.before == nullptr) step.before = std::make_shared<const Graph>();
    for (const Step& earlier : trace.steps) {
      if (earlier.lane == step.lane) step.before = earlier.after;
    }
    step.after = after != nullptr ? after : step.before;
    step.changed = step.after != step.before;
    if (!step.defined_at.known()) step.defined_at = {stock_file, 1};
    trace.steps.push_back(std::move(step));
    return StepId(trace.steps.size() - 1);
  }

  StepId users_pass(std::string name, const GraphPtr& after = nullptr) {
    return add({.name = std::move(name), .defined_at = {users_file, 1}}, after);
  }

  Trace trace{.release = newest_release};
};

/// A node whose val is a float32 [4].
inline Node sketched(std::uint32_t id, NodeKind kind, std::string target, std::vector<NamedArgument> args = {}) {
  Node node{.id = NodeId{id},
            .kind = kind,
            .name = "node" + std::to_string(id),
            .target = std::move(target),
            .args = std::move(args)};
  if (kind == NodeKind::placeholder) node.role = InputRole::user_input;
  if (kind == NodeKind::placeholder || kind == NodeKind::call) {
    node.val = Val::of(make_val(DType::float32, {4}, {1}, newest_release));
  }
  return node;
}

inline Node sketched_call(std::uint32_t id, std::string target, std::uint32_t self) {
  return sketched(id, NodeKind::call, std::move(target), {{"self", {NodeId{self}}}});
}

inline Node sketched_output(std::uint32_t id, const std::vector<std::uint32_t>& results) {
  Argument::List list;
  for (const std::uint32_t result : results) list.push_back({NodeId{result}});
  return sketched(id, NodeKind::output, "", {{"", {std::move(list)}}});
}

inline GraphPtr graph_of(const std::vector<Node>& nodes, Subgraphs subgraphs = {}) {
  std::vector<NodePtr> shared;
  for (const Node& node : nodes) shared.push_back(std::make_shared<const Node>(node));
  return std::make_shared<const Graph>(std::move(shared), std::move(subgraphs));
}

}  // namespace dimscope
