#include <algorithm>

#include "model/base/since.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"
#include "passes/meta/strides.hpp"

namespace dimscope::native {
namespace {

/// The format whose is_contiguous test the tensor passes, contiguous first.
std::optional<DimOrder> known_format(const TensorVal& val) {
  if (is_contiguous(val)) return contiguous_order(val.sizes.size());
  if (val.sizes.size() == 4 && is_dense_in(val.sizes, val.strides, channels_last_order(4))) {
    return channels_last_order(4);
  }
  return std::nullopt;
}

bool needs_new_strides(const Node& node, const TensorVal& val, Release release) {
  if (release < since::every_weight_is_restrided) {
    return (node.role == InputRole::buffer || node.role == InputRole::constant) && !known_format(val);
  }
  if (std::ranges::contains(val.strides, 0)) return true;
  // Size-1 dims can give a tensor of a known format a third label.
  const bool has_known_label = is_contiguous_order(val.dim_order) || is_channels_last_order(val.dim_order);
  return node.role != InputRole::user_input && (!known_format(val) || !has_known_label);
}

}  // namespace

GraphPtr convert_constant_dim_order(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    const TensorVal* val = node.kind == NodeKind::placeholder ? node.val.tensor() : nullptr;
    if (val == nullptr || !needs_new_strides(node, *val, compile.release)) return;
    const DimOrder order = known_format(*val).value_or(contiguous_order(val->sizes.size()));
    Node converted = node;
    converted.val = Val::of(make_val(val->dtype, val->sizes, strides_for(val->sizes, order), compile.release));
    editor.update(std::move(converted));
  });
}

}  // namespace dimscope::native
