#include "runtime/kernels/affine.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/kernels/vector_math.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/budget.hpp"
#include "runtime/work/parallel.hpp"

namespace dimscope {
namespace {

/// Calls `visit(begin, end, scale, zero_point)` for ranges that cover [0, count), on all cores.
template <class Visit>
void for_each_run(const Affine& affine, std::int64_t count, Visit&& visit) {
  parallel_for(count, parallel_grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t run = begin / affine.run; begin < end; ++run) {
      const std::int64_t stop = std::min(end, (run + 1) * affine.run);
      const std::size_t which = run % affine.scales.size();
      visit(begin, stop, affine.scales[which], affine.zero_points[which]);
      begin = stop;
    }
  });
}

/// The product is rounded to float first, as in PyTorch and the real kernel. NaN becomes the lowest code.
void quantize_run(const float* values, std::int32_t* codes, std::int64_t count, float scale, double zero_point,
                  double lowest, double highest) {
  vectorised([=] {
    const float inverse = 1 / scale;
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) {
      const double code = std::nearbyint(values[i] * inverse) + zero_point;
      codes[i] = static_cast<std::int32_t>(std::min(highest, std::max(lowest, code)));
    }
  });
}

void dequantize_run(const float* codes, float* values, std::int64_t count, float scale, float zero_point) {
  vectorised([=] {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) values[i] = (codes[i] - zero_point) * scale;
  });
}

double within_int32(std::int64_t code) {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<double>(std::clamp<std::int64_t>(code, Limits::min(), Limits::max()));
}

}  // namespace

Affine uniform_affine(double scale, std::int64_t zero_point) {
  return {{static_cast<float>(scale)}, {static_cast<float>(zero_point)}, std::numeric_limits<std::int32_t>::max()};
}

Affine affine_of(const Tensor& scales, const Tensor* zero_points, std::int64_t run) {
  const Values<float> values(scales);
  require_memory(2 * values.size() * sizeof(float));
  Affine affine{{values.begin(), values.end()}, std::vector<float>(values.size()), run};
  if (zero_points != nullptr) std::ranges::copy(Values<float>(*zero_points), affine.zero_points.begin());
  return affine;
}

void quantize(const Affine& affine, CodeRange range, const Tensor& values, const Tensor& codes) {
  const Values<float> in(values);
  const Results<std::int32_t> out(codes);
  for_each_run(affine, in.size(), [&](std::int64_t begin, std::int64_t end, float scale, float zero_point) {
    quantize_run(&in[begin], &out[begin], end - begin, scale, zero_point, within_int32(range.lowest),
                 within_int32(range.highest));
  });
  out.store();
}

void dequantize(const Affine& affine, const Tensor& codes, const Tensor& values) {
  const Results<float> out(values);
  copy_elements(codes, out.tensor());
  for_each_run(affine, out.size(), [&](std::int64_t begin, std::int64_t end, float scale, float zero_point) {
    dequantize_run(&out[begin], &out[begin], end - begin, scale, zero_point);
  });
  out.store();
}

Tensor dequantized(const Affine& affine, const Tensor& codes) {
  Tensor values = empty_tensor(DType::float32, codes.sizes);
  dequantize(affine, codes, values);
  return values;
}

Tensor unpacked(const Tensor& packed, int bits, Packing packing) {
  const int per_byte = 8 / bits;
  Dims sizes = packed.sizes;
  sizes.back() *= per_byte;
  const Values<std::uint8_t> bytes(packed);
  Tensor codes = empty_tensor(DType::uint8, sizes);
  parallel_for(bytes.size(), parallel_grain, [&](std::int64_t begin, std::int64_t end) {
    const std::uint8_t* from = bytes.data();
    const int mask = (1 << bits) - 1;
    for (int place = 0; place < per_byte; ++place) {
      std::uint8_t* to = codes.as<std::uint8_t>() + place;
      const int shift = bits * (packing == Packing::low_first ? place : per_byte - 1 - place);
      for (std::int64_t i = begin, step = per_byte; i < end; ++i) to[i * step] = from[i] >> shift & mask;
    }
  });
  return codes;
}

}  // namespace dimscope
