#include "runtime/backends/xnnpack/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "model/tensor/tensor_meta.hpp"
#include "runtime/kernels/affine.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/kernels/pointwise.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/parallel.hpp"

namespace dimscope::xnnpack {
namespace {

bool has_one_scale(Datatype datatype) {
  return datatype == Datatype::qint8 || datatype == Datatype::quint8 || datatype == Datatype::qint32;
}

Tensor mapped(const std::optional<Bytes>& bytes, DType dtype, const Dims& dims) {
  if (!bytes) cannot_tell("its weights are in a .ptd that was not given");
  const std::uint64_t size = byte_count(dtype, dims);
  if (bytes->size() < size) cannot_tell("one of its weights has too few bytes");
  return to_tensor(make_array(dtype, dims, contiguous_order(dims.size()), bytes->slice(0, size)));
}

Tensor codes_of(const Value& value) {
  if (value.datatype != Datatype::qcint4 && value.datatype != Datatype::qbint4) {
    return mapped(value.data, dtype_of(value.datatype), value.dims);
  }
  const Tensor pairs = mapped(value.data, DType::uint8, {value.dims[0], (value.dims[1] + 1) / 2});
  return unpacked(pairs, 4, Packing::low_first).sliced(1, 0, value.dims[1]);
}

Tensor channel_scales(const Value& value) {
  Dims dims(value.dims.size(), 1);
  dims[value.quantization.channel_dim] = value.dims[value.quantization.channel_dim];
  return mapped(value.quantization.scales, DType::float32, dims);
}

Tensor dequantized_blocks(const Value& value) {
  const Quantization& scheme = value.quantization;
  const Dims blocks{element_count(value.dims) / scheme.block_size};
  Affine affine = affine_of(mapped(scheme.scales, DType::bfloat16, blocks), nullptr, scheme.block_size);
  std::ranges::fill(affine.zero_points, static_cast<float>(scheme.zero_point));
  return dequantized(affine, codes_of(value));
}

Tensor less_zero_point(const Value& value, const Tensor& codes) {
  return dequantized(uniform_affine(1, value.quantization.zero_point), codes);
}

Tensor scale_of(const Value& value) { return scalar_tensor(DType::float32, double{value.quantization.scale}); }

/// Unlike std::clamp, defined for any bounds. A NaN stays.
float clamped(float value, float lowest, float highest) {
  const float raised = value < lowest ? lowest : value;
  return raised > highest ? highest : raised;
}

/// XNNPACK folds all scales into one factor before it applies them, and the rounding shows.
Scaled requantized(const Operation& operation, const Value& value, const Scaled& result) {
  const float scale = value.quantization.scale;
  const Tensor scales = result.scale.has_data() ? result.scale : scalar_tensor(DType::float32, 1);
  const Tensor factors = empty_tensor(DType::float32, scales.sizes);
  map_elements<float>(factors, [scale](float each) { return each / scale; }, scales);

  const float least_code = value.datatype == Datatype::qint8 ? -128 : 0;
  const float least = least_code - static_cast<float>(value.quantization.zero_point);
  const float lowest = std::max(least, std::nearbyint(operation.lowest / scale));
  const float highest = std::min(least + 255, std::nearbyint(operation.highest / scale));
  const auto round = [=](float units, float factor) {
    return clamped(std::nearbyint(units * factor), lowest, highest);
  };
  map_elements<float>(result.units, round, result.units, factors);
  return {result.units, scale_of(value)};
}

/// To the 256 levels that span the token and 0.
void round_token(float* values, std::int64_t count) {
  const auto [least, most] = std::minmax_element(values, values + count);
  const float lowest = std::min(*least, 0.0F);
  const float highest = std::max(*most, 0.0F);
  const float levels_per_unit = lowest == highest ? 1 : 255 / (highest - lowest);
  const float low = lowest * levels_per_unit;
  const float high = highest * levels_per_unit;
  const float zero_point =
      std::nearbyint(std::clamp(low - 128 + (high + 127) > 0 ? -128 - low : 127 - high, -128.0F, 127.0F));
  vectorised([=] {
    for (std::int64_t i = 0; i < count; ++i) {
      values[i] =
          clamped(std::nearbyint(values[i] * levels_per_unit), -128 - zero_point, 127 - zero_point) / levels_per_unit;
    }
  });
}

void round_tokens(const Tensor& values, std::int64_t token_dims) {
  if (values.numel() == 0) return;
  const std::int64_t size =
      element_count(DimsView(values.sizes).last(std::clamp<std::int64_t>(token_dims, 0, values.rank())));
  parallel_for(values.numel() / size, grain_for(4 * size), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t token = begin; token < end; ++token) round_token(values.as<float>() + token * size, size);
  });
}

}  // namespace

Tensor Scaled::real() const { return scale.has_data() ? multiplied(units, scale) : units; }

bool is_supported(const Value& value) {
  const Quantization& scheme = value.quantization;
  const bool has_channels = value.is_constant && scheme.channel_dim >= 0 && scheme.channel_dim < std::ssize(value.dims);
  switch (value.datatype) {
    case Datatype::fp32:
    case Datatype::fp16:
    case Datatype::bf16:
    case Datatype::qint8:
    case Datatype::quint8:
      return true;
    case Datatype::qdint8:
      return !value.is_constant;
    case Datatype::qint32:
      return value.is_constant;
    case Datatype::qcint8:
    case Datatype::qcint32:
      return has_channels;
    case Datatype::qcint4:
      return has_channels && value.dims.size() == 2;
    case Datatype::qbint4:
      return has_channels && value.dims.size() == 2 && scheme.block_size > 0 && value.dims[1] % scheme.block_size == 0;
    default:
      return false;
  }
}

Scaled load_constant(const Value& value) {
  if (value.datatype == Datatype::qbint4) return {dequantized_blocks(value)};
  if (has_one_scale(value.datatype) || is_floating(dtype_of(value.datatype))) {
    return load_argument(value, codes_of(value));
  }
  return {less_zero_point(value, codes_of(value)), channel_scales(value)};
}

Scaled load_argument(const Value& value, const Tensor& argument) {
  if (has_one_scale(value.datatype)) return {less_zero_point(value, argument), scale_of(value)};
  return {contiguous(argument, DType::float32)};
}

void store_argument(const Value& value, const Scaled& numbers, const Tensor& argument) {
  const Tensor units = numbers.units.reshaped(argument.sizes);
  if (!has_one_scale(value.datatype)) return copy_elements(units, argument);
  dequantize(uniform_affine(1, -std::int64_t{value.quantization.zero_point}), units, argument);
}

Scaled finish(const Operation& operation, const Value& value, const Scaled& result) {
  if (has_one_scale(value.datatype)) return requantized(operation, value, result);
  const Tensor values = result.real();
  if (std::isfinite(operation.lowest) || std::isfinite(operation.highest)) {
    const auto activate = [lowest = operation.lowest, highest = operation.highest](float x) {
      return clamped(x, lowest, highest);
    };
    map_elements<float>(values, activate, values);
  }
  if (value.datatype == Datatype::qdint8) {
    round_tokens(values, value.quantization.token_dims);
  } else if (value.datatype != Datatype::fp32) {
    copy_elements(contiguous(values, dtype_of(value.datatype)), values);
  }
  return {values};
}

}  // namespace dimscope::xnnpack
