#pragma once

#include <cstdint>

#include "runtime/kernels/window.hpp"
#include "runtime/tensor/tensor.hpp"

// Convolution over any number of spatial dims, as matrix products. Sizes are PyTorch's, (N, C, spatial...), whatever
// the strides. Operands may have any dtype.

namespace dimscope {

struct Convolution {
  Window window;
  std::int64_t groups = 1;
  bool transposed = false;
  Dims output_padding;  ///< One for each axis, if transposed.
};

/// Refuses operands that do not fit each other.
Dims convolved_sizes(const Convolution& convolution, const Tensor& input, const Tensor& weight, const Tensor* bias);

/// `out` has the sizes above.
void convolve(const Convolution& convolution, const Tensor& input, const Tensor& weight, const Tensor* bias,
              const Tensor& out);

/// The gradient of an ordinary convolution's weight.
void convolve_weight_gradient(const Convolution& convolution, const Tensor& input, const Tensor& grad_output,
                              const Tensor& grad_weight);

/// In simple operations. `dense` is the side that the weight's first dim belongs to: the output, or if the convolution
/// is transposed the input.
double convolution_work(const Tensor& weight, const Tensor& dense);

}  // namespace dimscope
