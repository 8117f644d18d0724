#pragma once

#include <optional>
#include <string>

#include "passes/diagnosis/detect/traced_compile.hpp"
#include "passes/snapshots/evaluator.hpp"

namespace dimscope {

inline constexpr double largest_half = 65504;

/// A value that float16 cannot hold, in a partition whose backend computes in that.
struct HalfOverflow {
  const Node* node = nullptr;
  std::string backend;
  double value = 0;
};

std::optional<HalfOverflow> first_half_overflow(const TracedCompile& compile, const OptionalArrays& inputs);

}  // namespace dimscope
