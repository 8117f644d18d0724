#pragma once

#include <cstdint>
#include <vector>

#include "runtime/tensor/tensor.hpp"

// Affine quantization: value = (code - zero_point) * scale.

namespace dimscope {

/// In logical order, runs of `run` elements take the scales in turn, and start over when those are used up.
struct Affine {
  std::vector<float> scales;
  std::vector<float> zero_points;  ///< One for each scale.
  std::int64_t run = 1;
};

/// One scale for everything.
Affine uniform_affine(double scale, std::int64_t zero_point);
/// Zero points, if given, are as many as the scales.
Affine affine_of(const Tensor& scales, const Tensor* zero_points, std::int64_t run);

struct CodeRange {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

/// Rounds halves to even. Both tensors have the same sizes, and may have any dtype.
void quantize(const Affine& affine, CodeRange range, const Tensor& values, const Tensor& codes);
void dequantize(const Affine& affine, const Tensor& codes, const Tensor& values);
/// In new float32 storage.
Tensor dequantized(const Affine& affine, const Tensor& codes);

/// Which end of a byte holds the first of the codes that are packed in it.
enum class Packing : std::uint8_t { low_first, high_first };

/// Unsigned codes of `bits` each, as uint8, with the last dim longer to match.
Tensor unpacked(const Tensor& packed, int bits, Packing packing);

}  // namespace dimscope
