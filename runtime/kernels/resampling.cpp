// Upsampling. Every mode is separable: an output is a weighted sum over a run of rows and a run of columns.

#include "runtime/kernels/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "runtime/kernels/cubic.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/window.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/budget.hpp"
#include "runtime/work/cancellation.hpp"
#include "runtime/work/parallel.hpp"

namespace dimscope {
namespace {

constexpr Quirk truncates = quirk("truncates", "truncates an integer result, where PyTorch rounds it");

constexpr std::size_t old_tap_limit = 4;
bool loses_taps(const Call& call);
constexpr Quirk keeps_four_taps =
    quirk("keeps-four-taps", "averages only the first 4 pixels along a dim, so it is wrong when it shrinks by over 2",
          loses_taps);

constexpr Quirk keeps_fractional_scale =
    quirk("keeps-fractional-scale",
          "steps by the scale factor even where a size stays or doubles, where PyTorch copies or repeats each pixel");

/// The weights of consecutive input indices.
struct Taps {
  std::int64_t first = 0;
  std::vector<float> weights;
};

/// One dim. Positions are float, as in both PyTorch and the real kernels: the rounding decides which pixel is nearest.
struct Scaling {
  std::int64_t input = 0;
  std::int64_t output = 0;
  bool align_corners = false;
  float step = 0;  ///< Input pixels for each output pixel.

  [[nodiscard]] std::int64_t clamped(float position) const {
    return std::clamp<std::int64_t>(convert_number<std::int64_t>(std::min(position, 0x1p62F)), 0, input - 1);
  }
};

Scaling scaling_of(std::int64_t input, std::int64_t output, bool align_corners, std::optional<double> factor = {}) {
  float step = static_cast<float>(input) / static_cast<float>(output);
  if (factor && *factor > 0) step = static_cast<float>(1 / *factor);
  if (align_corners) step = output > 1 ? static_cast<float>(input - 1) / static_cast<float>(output - 1) : 0;
  return {input, output, align_corners, step};
}

using Mode = Taps (*)(const Scaling&, float index);

Taps nearest(const Scaling& scaling, float index) { return {scaling.clamped(index * scaling.step), {1}}; }

Taps bilinear(const Scaling& scaling, float index) {
  if (scaling.input == scaling.output) return {scaling.clamped(index), {1}};
  const float position = scaling.align_corners ? scaling.step * index : scaling.step * (index + 0.5F) - 0.5F;
  const std::int64_t first = scaling.clamped(position);
  if (first == scaling.input - 1) return {first, {1}};
  const float share = std::clamp(position - static_cast<float>(first), 0.0F, 1.0F);
  return {first, {1 - share, share}};
}

void normalise(Taps& taps) {
  const float total = std::accumulate(taps.weights.begin(), taps.weights.end(), 0.0F);
  for (float& weight : taps.weights) weight /= total;
}

/// When shrinking, the filter widens to cover every input pixel.
Taps antialiased(const Scaling& scaling, float index, float radius, float (*filter)(float)) {
  const float width = std::max(scaling.step, 1.0F);
  const float centre = scaling.step * (index + 0.5F);
  Taps taps{.first = scaling.clamped(centre - radius * width + 0.5F)};
  const std::int64_t last = scaling.clamped(centre + radius * width - 0.5F);
  for (std::int64_t i = taps.first; i <= last; ++i) {
    taps.weights.push_back(filter((static_cast<float>(i) - centre + 0.5F) / width));
  }
  if (std::ranges::all_of(taps.weights, [](float weight) { return weight == 0; })) {
    return {scaling.clamped(centre), {1}};
  }
  normalise(taps);
  return taps;
}

Taps smooth_bilinear(const Scaling& scaling, float index) {
  return antialiased(scaling, index, 1, [](float distance) { return std::max(1 - std::abs(distance), 0.0F); });
}

Taps smooth_bicubic(const Scaling& scaling, float index) {
  return antialiased(scaling, index, 2, [](float distance) { return cubic_weight(distance, -0.5F); });
}

std::vector<Taps> all_taps(Mode mode, const Scaling& scaling, const Call* call = nullptr) {
  // Each output has a few weights on the heap. Wider filters together cover the input at most four times.
  constexpr std::int64_t bytes_per_pixel = 64;
  require_memory((scaling.output + scaling.input) * bytes_per_pixel);
  std::vector<Taps> all;
  all.reserve(scaling.output);
  for (std::int64_t i = 0; i < scaling.output; ++i) {
    Taps& taps = all.emplace_back(mode(scaling, static_cast<float>(i)));
    spend(std::ssize(taps.weights));
    if (taps.weights.size() > old_tap_limit && call != nullptr && call->follows(keeps_four_taps)) {
      taps.weights.resize(old_tap_limit);
      normalise(taps);
    }
  }
  return all;
}

template <class T>
T weighted_sum(const T* plane, std::int64_t width, const Taps& rows, const Taps& columns) {
  spend(std::ssize(rows.weights) * std::ssize(columns.weights));
  T sum = 0;
  const T* row = plane + rows.first * width + columns.first;
  for (std::size_t y = 0; y < rows.weights.size(); ++y) {
    T row_sum = 0;
    for (std::size_t x = 0; x < columns.weights.size(); ++x) row_sum += row[y * width + x] * columns.weights[x];
    sum += row_sum * rows.weights[y];
  }
  return sum;
}

template <class T>
void resample_as(const std::vector<Taps>& rows, const std::vector<Taps>& columns, const Tensor& input,
                 const Tensor& out, bool rounds) {
  const std::int64_t in_plane = input.size(-2) * input.size(-1);
  const std::int64_t out_plane = out.size(-2) * out.size(-1);
  const Values<T> in(input);
  const Results<T> results(out);
  parallel_for(out.numel() / out_plane, grain_for(4 * out_plane), [&](std::int64_t begin, std::int64_t end) {
    T* next = results.data() + begin * out_plane;
    for (std::int64_t plane = begin; plane < end; ++plane) {
      for (const Taps& row : rows) {
        for (const Taps& column : columns) {
          *next++ = weighted_sum(&in[plane * in_plane], input.sizes.back(), row, column);
        }
      }
    }
  });
  if (rounds) {
    for (T& value : results) value = std::round(out.dtype == DType::uint8 ? std::clamp<T>(value, 0, 255) : value);
  }
  results.store();
}

void resample(const std::vector<Taps>& rows, const std::vector<Taps>& columns, const Tensor& input, const Tensor& out,
              bool rounds) {
  const bool is_wide_integer = element_size(input.dtype) >= 4 && !is_floating(input.dtype);
  visit_floating(is_wide_integer ? DType::float64 : input.dtype,
                 [&]<class T>() { resample_as<T>(rows, columns, input, out, rounds); });
}

std::optional<double> factor_of(const Call& call, std::size_t axis) {
  if (call.has("scale_factors")) return call.reals("scale_factors")[axis];
  const char* name = axis == 0 ? "scales_h" : "scales_w";
  return call.has(name) ? std::optional(call.real(name)) : std::nullopt;
}

Shapes infer_upsample(const Call& call) {
  const Tensor& input = call.tensor(0);
  require(input.rank() == 4, "the input has rank {}, not 4", input.rank());
  require(input.sizes[2] > 0 && input.sizes[3] > 0, "the input has no pixels");
  require(call.has("output_size") != call.has("scale_factors"),
          "exactly one of output_size and scale_factors is needed");
  Dims sizes;
  if (call.has("output_size")) {
    sizes = call.ints("output_size");
  } else if (call.reals("scale_factors").size() == 2) {
    for (const std::size_t axis : {0, 1}) {
      sizes.push_back(
          convert_number<std::int64_t>(static_cast<double>(input.sizes[2 + axis]) * *factor_of(call, axis)));
    }
  }
  require(sizes.size() == 2, "the output size does not have two numbers");
  sizes = per_axis("output size", sizes, 2, 1);
  return {{input.dtype, {input.sizes[0], input.sizes[1], sizes[0], sizes[1]}}};
}

Scaling scaling_along(const Call& call, std::size_t axis, std::int64_t output) {
  const bool align_corners = call.has("align_corners") && call.boolean("align_corners");
  return scaling_of(call.tensor(0).sizes[2 + axis], output, align_corners, factor_of(call, axis));
}

/// Whether the taps past the old limit weigh enough to show. The first few outputs stand for all.
bool loses_taps(const Call& call) {
  constexpr std::int64_t most_sampled = 64;
  constexpr float least_visible_weight = 0.02F;
  const Dims sizes = infer_upsample(call)[0].sizes;
  for (const std::size_t axis : {0, 1}) {
    Scaling scaling = scaling_along(call, axis, sizes[2 + axis]);
    scaling.input = std::min(scaling.input, most_sampled * most_sampled);
    scaling.output = std::min(scaling.output, most_sampled);
    for (const Taps& taps : all_taps(smooth_bilinear, scaling)) {
      const auto lost = taps.weights.begin() + std::min(taps.weights.size(), old_tap_limit);
      if (std::accumulate(lost, taps.weights.end(), 0.0F) > least_visible_weight) {
        return !std::ranges::contains(sizes, 0);
      }
    }
  }
  return false;
}

/// PyTorch's nearest kernel for small images ignores the scale factor along a dim that keeps or doubles its size.
Scaling with_shortcut(const Call& call, const Scaling& scaling) {
  constexpr std::int64_t largest_half_perimeter = 128;
  const Scaling whole = scaling_of(scaling.input, scaling.output, false);
  const bool applies = (whole.step == 1 || whole.step == 0.5F) && whole.step != scaling.step &&
                       call.out().size(2) + call.out().size(3) <= largest_half_perimeter;
  return applies && !call.follows(keeps_fractional_scale) ? whole : scaling;
}

template <Mode mode>
void run_upsample(const Call& call) {
  const Tensor& input = call.tensor(0);
  const Tensor& out = call.out();
  const auto taps = [&](std::size_t axis) {
    const Scaling scaling = scaling_along(call, axis, out.sizes[2 + axis]);
    return all_taps(mode, mode == nearest ? with_shortcut(call, scaling) : scaling, &call);
  };
  resample(taps(0), taps(1), input, out, is_integer(out.dtype) && !call.follows(truncates));
}

/// A window grows with the factor by which its dim shrinks.
Cost smoothing_cost(const Call& call) {
  double taps = 1;
  for (const int dim : {-2, -1}) {
    const auto shrinks_by = call.tensor(0).size(dim) / std::max<std::int64_t>(call.out().size(dim), 1);
    taps *= 4 * static_cast<double>(1 + shrinks_by);
  }
  return cost_per_result(call, taps);
}

std::vector<Guard> upsample_guards(std::string_view input) {
  return {same_dtype({input, "out"}), same_dim_order({input, "out"}), default_or_channels_last({input, "out"}),
          dtype_in({input}, dtypes::realhbf16)};
}

void address_by_input_label(Call& call) {
  const Tensor& self = call.tensor("self");
  if (self.rank() != 4 || call.tensor("out").rank() != 4) return;
  const DimOrder order = is_contiguous_order(self.dim_order) ? contiguous_order(4) : channels_last_order(4);
  for (const char* name : {"self", "out"}) call.addressed(name).strides = strides_for(call.tensor(name).sizes, order);
}

}  // namespace

void resize_bilinear(const Tensor& input, const Tensor& out, bool align_corners) {
  if (out.numel() == 0) return;
  const auto taps = [&](std::int64_t dim) {
    return all_taps(bilinear, scaling_of(input.size(dim), out.size(dim), align_corners));
  };
  resample(taps(-2), taps(-1), input, out, false);
}

Kernels resampling_kernels() {
  return {
      {.name = "aten::upsample_nearest2d.vec_out",
       .infer = infer_upsample,
       .run = run_upsample<nearest>,
       .guards = upsample_guards("input"),
       .quirks = {keeps_fractional_scale}},
      {.name = "aten::upsample_bilinear2d.vec_out",
       .infer = infer_upsample,
       .run = run_upsample<bilinear>,
       .guards = upsample_guards("input"),
       .quirks = {truncates}},
      {.name = "aten::_upsample_bilinear2d_aa.out",
       .infer = infer_upsample,
       .run = run_upsample<smooth_bilinear>,
       .guards = {same_dtype({"self", "out"}), dtype_in({"self"}, dtypes::realhbf16)},
       .assumes = {addressing("addresses self and out as if contiguous if self is, and otherwise as if channels-last",
                              address_by_input_label)},
       .quirks = {truncates, keeps_four_taps.until({1, 3})},
       .extra_cost = smoothing_cost},
      {.name = "aten::_upsample_bicubic2d_aa.out",
       .infer = infer_upsample,
       .run = run_upsample<smooth_bicubic>,
       .guards = upsample_guards("self"),
       .extra_cost = smoothing_cost},
  };
}

}  // namespace dimscope
