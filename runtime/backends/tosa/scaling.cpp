#include <algorithm>
#include <cmath>

#include "runtime/backends/tosa/operators.hpp"
#include "runtime/kernels/pointwise.hpp"

namespace dimscope::tosa {
namespace {

using Integer = std::int64_t;

/// A view of one number, or one for each channel, that broadcasts along `axis` of `input`.
template <class T>
Tensor along(const std::vector<T>& numbers, const Tensor& input, Integer axis) {
  Dims sizes(input.rank(), 1);
  if (numbers.size() != 1) {
    require(std::ssize(numbers) == input.size(axis), "it has {} scales for {} channels", numbers.size(),
            input.size(axis));
    sizes.at(wrap_dim(axis, input.rank())) = std::ssize(numbers);
  }
  const Tensor tensor = empty_tensor(dtype_of<T>(), sizes);
  std::ranges::copy(numbers, tensor.as<T>());
  return tensor;
}

struct FixedPoint {
  Dims multipliers;
  Dims shifts;
};

/// As the serializer will write them. Sums of 48 bits get multipliers of 16.
FixedPoint fixed_point(const std::vector<double>& scales, DType input) {
  constexpr int longest_shift = 62;
  const int bits = input == DType::int64 ? 15 : 31;
  FixedPoint fixed;
  for (const double scale : scales) {
    require(std::isfinite(scale), "a scale is {}", scale);
    int exponent = 0;
    auto multiplier = static_cast<Integer>(std::nearbyint(std::ldexp(std::frexp(scale, &exponent), bits)));
    if (multiplier == Integer{1} << bits) {
      multiplier /= 2;
      ++exponent;
    }
    const int shift = bits - exponent;
    fixed.multipliers.push_back(multiplier >> std::clamp(shift - longest_shift, 0, 31));
    fixed.shifts.push_back(std::min(shift, longest_shift));
  }
  return fixed;
}

bool is_set(const Call& call, ArgKey key) { return call.has(key) && call.boolean(key); }

/// The bits that count of a number that is read as unsigned. All, for any other.
Integer mask_for(bool is_unsigned, DType dtype) {
  return is_unsigned && element_size(dtype) <= 2 ? (Integer{1} << (8 * element_size(dtype))) - 1 : -1;
}

Tensors rescale(const Call& call) {
  const Tensor& input = call.tensor(0);
  const DType dtype = call.dtype("dtype");
  require(is_integer(input.dtype) && is_integer(dtype), "it rescales {} to {}", name_of(input.dtype), name_of(dtype));
  const FixedPoint fixed = call.has("scale") ? fixed_point(call.reals("scale"), input.dtype)
                                             : FixedPoint{integers_of(call, "multiplier"), integers_of(call, "shift")};
  require(std::ranges::all_of(fixed.shifts, [](Integer shift) { return shift >= 2 && shift <= 62; }),
          "a shift is out of range");
  const bool gives_unsigned = is_set(call, "output_unsigned");
  const Integer mask = mask_for(is_set(call, "input_unsigned"), input.dtype);
  const Integer input_point = number_of(call, "in_zp").to<Integer>() & mask;
  const Integer output_mask = mask_for(gives_unsigned, dtype);
  const Integer output_point = number_of(call, "out_zp").to<Integer>() & output_mask;
  const Integer half = Integer{1} << (8 * std::min<std::size_t>(element_size(dtype), 6) - 1);
  const Integer lowest = gives_unsigned || dtype == DType::uint8 ? 0 : -half;
  const auto scaled = [=, rounds_twice = is_set(call, "double_round")](Integer value, Integer multiplier,
                                                                       Integer shift) {
    return std::clamp(apply_scale((value & mask) - input_point, multiplier, shift, rounds_twice) + output_point, lowest,
                      lowest + 2 * half - 1);
  };
  const Integer axis = call.integer_or("axis", -1);
  const Tensor out = empty_tensor(gives_unsigned && dtype == DType::int8 ? DType::uint8 : dtype, input.sizes);
  map_elements<Integer>(out, scaled, input, along(fixed.multipliers, input, axis), along(fixed.shifts, input, axis));
  return {out};
}

Tensors look_up(const Call& call) {
  const Tensor& input = call.tensor(0);
  const Values<Integer> table(call.tensor(1));
  const bool is_wide = input.dtype == DType::int16;
  require(is_wide || input.dtype == DType::int8, "a table takes no {}", name_of(input.dtype));
  require(table.size() == (is_wide ? 513 : 256), "the table has {} entries", table.size());
  const auto entry = [is_wide, entries = table.data()](Integer code) {
    if (!is_wide) return entries[code + 128];
    const Integer* base = entries + ((code + 32768) >> 7);
    return base[0] * 128 + (base[1] - base[0]) * (code & 127);
  };
  const Tensor out = empty_tensor(is_wide ? DType::int32 : DType::int8, input.sizes);
  map_elements<Integer>(out, entry, input);
  return {out};
}

// Not TOSA's: these two spell out the quantization that is folded into a node's meta.

Tensors dequantize(const Call& call) {
  const Tensor& codes = call.tensor(0);
  const Integer axis = call.integer("axis");
  const Tensor out = empty_tensor(call.dtype("dtype"), codes.sizes);
  map_elements<double>(
      out, [](double code, double scale, double point) { return (code - point) * scale; }, codes,
      along(call.reals("scales"), codes, axis), along(call.ints("zero_points"), codes, axis));
  return {out};
}

Tensors quantize(const Call& call) {
  const Tensor& values = call.tensor(0);
  const Integer axis = call.integer("axis");
  const auto code_for = [lowest = call.real("lowest"), highest = call.real("highest")](double value, double scale,
                                                                                       double point) {
    // In float32, as quantize_per_tensor computes it.
    const float steps = static_cast<float>(value) * (1 / static_cast<float>(scale));
    return std::min(std::max(std::nearbyint(steps) + point, lowest), highest);
  };
  const Tensor out = empty_tensor(call.dtype("dtype"), values.sizes);
  map_elements<double>(out, code_for, values, along(call.reals("scales"), values, axis),
                       along(call.ints("zero_points"), values, axis));
  return {out};
}

}  // namespace

std::vector<NamedOperator> scaling_operators() {
  return {{"RESCALE", rescale}, {"TABLE", look_up}, {"dequantize_folded", dequantize}, {"quantize_folded", quantize}};
}

}  // namespace dimscope::tosa
