#pragma once

#include <cstdint>

#include "model/graph/graph.hpp"
#include "views/layout/decorations.hpp"

namespace dimscope {

/// What a card's colour says.
enum class OperatorKind : std::uint8_t {
  product,
  normalization,
  activation,
  pooling,
  arithmetic,
  movement,
  quantization,
  container,
  none
};

/// By its name, which serves for backends' and users' operators too.
OperatorKind operator_kind(const Node& node);

Color color_of(OperatorKind kind, const GraphPalette& palette);

}  // namespace dimscope
