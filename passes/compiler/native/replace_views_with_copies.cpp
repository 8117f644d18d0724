#include "passes/compiler/core_aten.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr replace_views_with_copies(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::retraced, [&](const Node& node, GraphEditor& editor) {
    if (node.kind != NodeKind::call || !is_core_view(node.target)) return;
    Node copy = node;
    copy.target.insert(std::min(copy.target.find('.'), copy.target.size()), "_copy");
    copy.name = compile.namer.name_for(copy.target, copy.dialect);
    editor.update(std::move(copy));
  });
}

}  // namespace dimscope::native
