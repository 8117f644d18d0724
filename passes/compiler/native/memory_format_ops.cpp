#include <map>

#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {
namespace {

const std::map<std::string_view, std::string_view> dim_order_operators{
    {"aten::clone", "dim_order_ops::_clone_dim_order"},
    {"aten::_to_copy", "dim_order_ops::_to_dim_order_copy"},
    {"aten::empty.memory_format", "dim_order_ops::_empty_dim_order"}};

/// Absent where the operator is to preserve whatever order it is given.
std::optional<DimOrder> choose_dim_order(const Node& node, const GraphEditor& editor, bool preserves) {
  if (node.val.tensor() == nullptr) fail("it has no val");
  const std::size_t rank = node.val.tensor()->sizes.size();
  const std::optional<MemoryFormat> format = memory_format_of(node);
  if (format == MemoryFormat::contiguous) return contiguous_order(rank);
  if (format == MemoryFormat::channels_last) return channels_last_order(rank);
  if (format == MemoryFormat::channels_last_3d) {
    throw CompileFailure("AssertionError: channels_last_3d has no dim order in ExecuTorch");
  }
  if (!preserves) {
    // The clone fault: leaving memory_format out means preserve_format, but is read as contiguous.
    return node.arg("memory_format") == nullptr ? std::optional(contiguous_order(rank)) : std::nullopt;
  }
  if (node.inputs().empty()) return contiguous_order(rank);
  const TensorVal& input = editor.val(first_input(node));
  DimOrder order = torch_dim_order(input.sizes, input.strides);
  if (!is_contiguous_order(order) && order != channels_last_order(4)) {
    throw CompileFailure(fmt::format("AssertionError: dim order {} is no memory format", format_order(order)));
  }
  return order;
}

}  // namespace

GraphPtr memory_format_ops(const GraphPtr& graph, Compile& compile) {
  if (compile.skips_dim_order()) return graph;
  const bool preserves = compile.variant("MemoryFormatOpsPass") == "preserve";
  return rewrite(graph, compile, Vals::retraced, [&](const Node& node, GraphEditor& editor) {
    if (node.dialect != Dialect::edge || !dim_order_operators.contains(node.target)) return;
    const std::optional<DimOrder> order = choose_dim_order(node, editor, preserves);
    Node mapped = node;
    mapped.target = dim_order_operators.at(node.target);
    mapped.name = compile.namer.name_for(mapped.target, mapped.dialect);
    remove_argument(mapped, "memory_format");
    set_argument(mapped, "dim_order", order ? Argument::list_of(*order) : Argument{});
    editor.update(std::move(mapped));
  });
}

}  // namespace dimscope::native
