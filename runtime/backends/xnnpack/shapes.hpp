#pragma once

#include <cstdint>
#include <vector>

#include "runtime/backends/xnnpack/blob.hpp"
#include "runtime/kernels/convolve.hpp"

namespace dimscope::xnnpack {

enum class Checking : std::uint8_t {
  exact,     ///< What the nodes need in order to stay within their inputs.
  channels,  ///< XNNPACK's own from 1.5: a filter must fit its input's channels, but a window need not fit the image.
  lenient,   ///< Its own before: neither.
};

/// The dims of every value, given those of the inputs in the order of Blob::inputs. Refuses with Internal, as the
/// backend does, where they do not fit a node.
std::vector<Dims> propagate_shapes(const Blob& blob, const std::vector<Dims>& inputs,
                                   Checking checking = Checking::exact);

/// Whether the blob pairs elements by their place in memory alone, whatever the dims.
bool is_elementwise(const Blob& blob);

// How a node's operands look to our kernels.

/// A view of an NHWC tensor with PyTorch's sizes.
Tensor as_nchw(const Tensor& image);
Window window_of(const Operation& pool);
Convolution convolution_of(const Operation& operation);
/// A convolution's or a fully connected node's filter, with the sizes of PyTorch's weight.
Tensor as_weight(const Operation& operation, const Tensor& filter);
/// The right operand of a batched product, as (..., inner, columns).
Tensor right_operand(const Operation& operation, const Tensor& second);
/// The part of its input that a slice node takes.
Tensor sliced_by(const Operation& operation, const Tensor& input);

}  // namespace dimscope::xnnpack
