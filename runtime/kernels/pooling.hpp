#pragma once

#include <cstdint>

#include "runtime/contract/call.hpp"
#include "runtime/kernels/window.hpp"

// Pooling over the last two dims. `out` has the input's other sizes, and any number of windows.

namespace dimscope {

/// With `indices`, also the place of each maximum in its plane. `call` is asked about NaN, if given.
void max_pool(const Window& window, const Tensor& input, const Tensor& out, const Tensor* indices = nullptr,
              const Call* call = nullptr);

/// Divides by `divisor`, or if that is 0 by the size of the window, with or without its padding.
void average_pool(const Window& window, const Tensor& input, const Tensor& out, bool count_padding,
                  std::int64_t divisor = 0);

void adaptive_average_pool(const Tensor& input, const Tensor& out);

/// The most elements that one window covers of a tensor of these sizes.
double pooled_elements(const Window& window, DimsView sizes);

}  // namespace dimscope
