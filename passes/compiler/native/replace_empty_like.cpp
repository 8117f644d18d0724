#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

GraphPtr replace_empty_like(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::retraced, [&](const Node& node, GraphEditor& editor) {
    if (node.target != "aten::empty_like" || node.val.tensor() == nullptr) return;
    const TensorVal& model = editor.val(first_input(node));
    MemoryFormat format = memory_format_of(node).value_or(MemoryFormat::preserve);
    if (format == MemoryFormat::preserve) {
      const bool is_channels_last = model.dim_order == channels_last_order(4);
      if (!is_channels_last && !is_contiguous_order(model.dim_order)) {
        fail("empty_like in dim order {} becomes empty_permuted, which has no kernel", format_order(model.dim_order));
      }
      format = is_channels_last ? MemoryFormat::channels_last : MemoryFormat::contiguous;
    }
    Node empty = node;
    empty.target = "aten::empty.memory_format";
    empty.name = compile.namer.name_for(empty.target, empty.dialect);
    empty.args = {
        {"size", Argument::list_of(model.sizes)}, {"dtype", {node.val.tensor()->dtype}}, {"memory_format", {format}}};
    editor.update(std::move(empty));
  });
}

}  // namespace dimscope::native
