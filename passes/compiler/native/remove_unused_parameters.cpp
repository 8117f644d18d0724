#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr remove_unused_parameters(const GraphPtr& graph, Compile& compile) {
  const auto users = users_in(*graph);
  return rewrite(graph, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    if (node.role == InputRole::parameter && !users.contains(node.id)) editor.erase();
  });
}

}  // namespace dimscope::native
