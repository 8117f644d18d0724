#include <algorithm>
#include <array>

#include "model/base/since.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"
#include "passes/meta/strides.hpp"

namespace dimscope::native {
namespace {

DimOrder order_of(const TensorVal& val) { return torch_dim_order(val.sizes, val.strides); }

NodeId insert_edge_call(std::string_view target, std::vector<NamedArgument> args, GraphEditor& editor) {
  return editor.insert_call(target, std::move(args), Dialect::edge);
}

NodeId in_order(NodeId tensor, const DimOrder& order, GraphEditor& editor) {
  if (order_of(editor.val(tensor)) == order) return tensor;
  return insert_edge_call("dim_order_ops::_to_dim_order_copy",
                          {{"self", {tensor}}, {"dim_order", Argument::list_of(order)}}, editor);
}

NodeId made_contiguous(NodeId tensor, GraphEditor& editor) {
  return in_order(tensor, contiguous_order(editor.val(tensor).sizes.size()), editor);
}

/// `order`, which is contiguous or channels-last, for a tensor of this rank.
DimOrder at_rank(const DimOrder& order, std::size_t rank) {
  return is_contiguous_order(order) ? contiguous_order(rank) : order;
}

bool kernel_copies_correctly(const TensorVal& destination, TensorVal source, bool in_place) {
  const DimOrder order = order_of(destination);
  if (in_place && order_of(source) != at_rank(order, source.sizes.size())) return false;
  if (element_count(source.sizes) == 1) return true;
  while (source.sizes.size() < destination.sizes.size()) {
    source.sizes.insert(source.sizes.begin(), 1);
    source.strides.insert(source.strides.begin(), 1);
  }
  return source.sizes == destination.sizes ? is_dense_in(source.sizes, source.strides, order)
                                           : is_contiguous(destination);
}

NodeId legal_copy_source(const Node& copy, GraphEditor& editor) {
  NodeId source = copy.inputs().back();
  const TensorVal& destination = editor.val(first_input(copy));
  const DimOrder order = order_of(destination);
  const bool is_channels_last = order == channels_last_order(4);
  if (!is_channels_last && !is_contiguous_order(order)) return source;
  if (kernel_copies_correctly(destination, editor.val(source), copy.target == "aten::copy_")) return source;
  if (is_channels_last && editor.val(source).sizes != destination.sizes) {
    source = insert_edge_call(
        "aten::expand_copy",
        {{"self", {made_contiguous(source, editor)}}, {"size", Argument::list_of(destination.sizes)}}, editor);
  }
  return in_order(source, at_rank(order, editor.val(source).sizes.size()), editor);
}

}  // namespace

bool gets_contiguous_input(std::string_view target, Release release) {
  constexpr std::array contiguous_only{"aten::_adaptive_avg_pool2d", "aten::avg_pool2d", "aten::expand_copy",
                                       "aten::mean.dim", "aten::sum.dim_IntList"};
  return release >= since::dim_orders_are_legalized && std::ranges::contains(contiguous_only, target);
}

GraphPtr legalize_portable_dim_order(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::retraced, [&](const Node& node, GraphEditor& editor) {
    const bool is_copy = (node.target == "aten::copy" || node.target == "aten::copy_") && node.inputs().size() == 2;
    if (is_copy && compile.release >= since::copy_sources_are_legalized) {
      Node legal = node;
      set_argument(legal, "src", {legal_copy_source(node, editor)});
      editor.update(std::move(legal));
    } else if (gets_contiguous_input(node.target, compile.release)) {
      Node legal = node;
      set_argument(legal, "self", {made_contiguous(first_input(node), editor)});
      editor.update(std::move(legal));
    }
  });
}

}  // namespace dimscope::native
