#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr remove_to_copy(const GraphPtr& graph, Compile& compile) {
  return without_dead_code(rewrite(graph, compile, Vals::kept, [](const Node& node, GraphEditor& editor) {
    const TensorVal* result = node.val.tensor();
    if (node.target != "aten::_to_copy" || result == nullptr) return;
    const NodeId input = first_input(node);
    const TensorVal& given = editor.val(input);
    if (given.dtype == result->dtype && given.strides == result->strides) editor.replace(input);
  }));
}

}  // namespace dimscope::native
