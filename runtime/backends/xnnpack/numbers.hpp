#pragma once

#include "runtime/backends/xnnpack/blob.hpp"
#include "runtime/tensor/tensor.hpp"

// We compute every node in float32, and round each result as its datatype would. Quantized values are held as their
// codes less the zero point, so that the sums of an int8 convolution are exact, as they are in XNNPACK.

namespace dimscope::xnnpack {

/// Numbers that stand for `units × scale`.
struct Scaled {
  Tensor units;  ///< float32.
  Tensor scale;  ///< float32 that broadcasts to `units`. Without data if it is 1.

  [[nodiscard]] Tensor real() const;
};

/// Whether we can hold a value of this datatype in that role.
bool is_supported(const Value& value);

/// Throws `cannot_tell` if its bytes are missing or too few.
Scaled load_constant(const Value& value);
Scaled load_argument(const Value& value, const Tensor& argument);
void store_argument(const Value& value, const Scaled& numbers, const Tensor& argument);

/// A node's result after its fused activation, as `value` would hold it. May overwrite `result.units`, which is
/// contiguous, and whose scale, if any, runs along its last dim.
Scaled finish(const Operation& operation, const Value& value, const Scaled& result);

}  // namespace dimscope::xnnpack
