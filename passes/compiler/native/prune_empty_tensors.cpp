#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr prune_empty_tensors(const GraphPtr& graph, Compile& compile) {
  return without_dead_code(rewrite(graph, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    const TensorVal* result = node.val.tensor();
    if (node.target != "aten::cat" || result == nullptr) return;
    Argument::List kept;
    for (const NodeId input : node.inputs()) {
      if (element_count(editor.val(input).sizes) != 0) kept.push_back({input});
    }
    Node pruned = node;
    if (kept.empty()) {
      pruned.target = "aten::full";
      pruned.args = {{"size", Argument::list_of(result->sizes)}, {"fill_value", {0}}, {"dtype", {result->dtype}}};
    } else {
      set_argument(pruned, "tensors", {std::move(kept)});
    }
    editor.update(std::move(pruned));
  }));
}

}  // namespace dimscope::native
