#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr remove_non_core_asserts(const GraphPtr& graph, Compile& compile) {
  return without_dead_code(rewrite(graph, compile, Vals::kept, [](const Node& node, GraphEditor& editor) {
    if (node.target == "aten::_assert_tensor_metadata") editor.erase();
  }));
}

GraphPtr remove_asserts(const GraphPtr& graph, Compile& compile) {
  return without_dead_code(rewrite(graph, compile, Vals::kept, [](const Node& node, GraphEditor& editor) {
    if (is_assertion(node.target)) editor.erase();
  }));
}

}  // namespace dimscope::native
