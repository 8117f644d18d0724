#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr op_replace(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::retraced, [&](const Node& node, GraphEditor& editor) {
    if (node.dialect != Dialect::aten || node.target == "aten::scalar_tensor" || is_assertion(node.target)) return;
    Node edge = node;
    edge.dialect = Dialect::edge;
    edge.name = compile.namer.name_for(edge.target, edge.dialect);
    editor.update(std::move(edge));
  });
}

}  // namespace dimscope::native
