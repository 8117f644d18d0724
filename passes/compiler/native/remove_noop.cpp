#include <unordered_set>

#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr remove_noop(const GraphPtr& graph, Compile& compile) {
  std::unordered_set<NodeId> exposed;
  const GraphPtr result = rewrite(graph, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    if (node.target != "aten::slice_copy.Tensor" || node.val.tensor() == nullptr) return;
    const NodeId input = first_input(node);
    if (editor.val(input).sizes != node.val.tensor()->sizes) return;
    exposed.insert(input);
    editor.replace(input);
  });
  if (exposed.empty()) return without_dead_code(result);
  return without_dead_code(rewrite(result, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    for (const NodeId input : node.inputs()) {
      if (exposed.contains(input) && cancels(editor[input], node)) return editor.replace(first_input(editor[input]));
    }
  }));
}

}  // namespace dimscope::native
