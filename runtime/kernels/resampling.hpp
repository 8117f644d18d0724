#pragma once

#include "runtime/tensor/tensor.hpp"

namespace dimscope {

/// Resizes the last two dims to those of `out`.
void resize_bilinear(const Tensor& input, const Tensor& out, bool align_corners);

}  // namespace dimscope
