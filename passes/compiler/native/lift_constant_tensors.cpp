#include <algorithm>

#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr lift_constant_tensors(const GraphPtr& graph, Compile& /*compile*/) {
  auto buffers = std::ranges::count(graph->nodes(), InputRole::buffer, &Node::role);
  std::vector<NodePtr> lifted;
  std::vector<NodePtr> nodes;
  for (const NodePtr& node : graph->nodes()) {
    if (node->kind != NodeKind::get_attr || node->val.tensor() == nullptr) {
      nodes.push_back(node);
      continue;
    }
    Node buffer = *node;
    buffer.kind = NodeKind::placeholder;
    buffer.role = InputRole::buffer;
    buffer.name = buffer.target = fmt::format("_lifted_tensor_constant{}", buffers++);
    lifted.push_back(std::make_shared<const Node>(std::move(buffer)));
  }
  if (lifted.empty()) return graph;
  const auto user_inputs = std::ranges::find_if(nodes, [](const NodePtr& node) {
    return node->kind != NodeKind::placeholder || node->role == InputRole::user_input;
  });
  nodes.insert(user_inputs, lifted.begin(), lifted.end());
  return std::make_shared<const Graph>(std::move(nodes), graph->subgraphs());
}

}  // namespace dimscope::native
