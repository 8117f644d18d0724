#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr normalize_view_copy_base(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::kept, [](const Node& node, GraphEditor& editor) {
    if (node.target != "aten::view_copy") return;
    const Node& base = editor[first_input(node)];
    if (base.target != "aten::view_copy") return;
    Node direct = node;
    set_argument(direct, "self", {first_input(base)});
    editor.update(std::move(direct));
  });
}

}  // namespace dimscope::native
