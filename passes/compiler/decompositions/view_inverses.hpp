#pragma once

#include <cstddef>

#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {

/// The new value of `base` once its view, made by `view`, holds `value`.
Tensor invert_view(const Call& view, const Tensor& base, const Tensor& value);
/// The same for piece `index` of a split.
Tensor invert_split(const Call& split, std::size_t index, const Tensor& base, const Tensor& value);

}  // namespace dimscope::lowering
