#pragma once

#include <cstdint>
#include <optional>

#include "model/graph/graph.hpp"

namespace dimscope {

/// The first tensor that a node yields. Refers to the node.
struct NodeResult {
  DType dtype;
  const Dims& sizes;
  const DimOrder& dim_order;
};

/// From the spec, which is what the runtime will see, or else from the val.
inline std::optional<NodeResult> result_of(const Node& node) {
  if (const TensorSpec* spec = node.spec.at(0)) return NodeResult{spec->dtype, spec->sizes, spec->dim_order};
  if (const TensorVal* val = node.val.at(0)) return NodeResult{val->dtype, val->sizes, val->dim_order};
  return std::nullopt;
}

/// What an edge's colour says.
enum class LayoutClass : std::uint8_t { contiguous, channels_last, other };

inline LayoutClass layout_class_of(const Node& node) {
  const auto result = result_of(node);
  if (!result || is_contiguous_order(result->dim_order)) return LayoutClass::contiguous;
  return is_channels_last_order(result->dim_order) ? LayoutClass::channels_last : LayoutClass::other;
}

}  // namespace dimscope
