#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/backends/tosa/operators.hpp"
#include "runtime/kernels/convolve.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/pointwise.hpp"
#include "runtime/kernels/pooling.hpp"

namespace dimscope::tosa {
namespace {

using Integer = std::int64_t;

Tensor channels_first(const Tensor& tensor) {
  Dims dims = contiguous_order(tensor.rank());
  std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return tensor.permuted(dims);
}

const Tensor& of_rank(const Call& call, ArgKey key, Integer rank) {
  const Tensor& tensor = call.tensor(key);
  require(tensor.rank() == rank, "an operand has rank {}, not {}", tensor.rank(), rank);
  return tensor;
}

/// Sums of integers are exact in floating point, which has the fast matrix products, while they fit its mantissa.
DType sum_dtype(const Tensor& input, Integer terms) {
  constexpr Integer exact_terms_in_float32 = (1 << 24) / (255 * 255);
  if (is_floating(input.dtype)) return DType::float32;
  return element_size(input.dtype) == 1 && terms <= exact_terms_in_float32 ? DType::float32 : DType::float64;
}

DType accumulator_for(DType input) {
  if (is_floating(input)) return input;
  require(input == DType::int8 || input == DType::int16, "it takes no {}", name_of(input));
  return input == DType::int8 ? DType::int32 : DType::int64;
}

Tensor less_zero_point(const Tensor& tensor, const Call& call, ArgKey point, DType dtype) {
  const Tensor wide = converted(tensor, dtype);
  const Scalar zero = number_of(call, point);
  return zero.to<double>() == 0 ? wide : aten("sub.Scalar", {wide, zero, Scalar(1)});
}

/// The windows must end exactly at the end of the padded input.
Window exact_window(DimsView kernel, DimsView stride, DimsView dilation, const Dims& pads, DimsView sizes) {
  require(pads.size() == 2 * kernel.size(), "it has {} paddings", pads.size());
  Dims before;
  Dims after;
  for (std::size_t i = 0; i < pads.size(); ++i) (i % 2 == 0 ? before : after).push_back(pads[i]);
  Window window = make_window(kernel, stride, dilation, before, after);
  for (std::size_t i = 0; i < window.size(); ++i) {
    const Axis& axis = window[i];
    require((sizes[i] + axis.before + axis.after - axis.span()) % axis.stride == 0,
            "its stride {} does not divide what its padded input leaves", axis.stride);
  }
  return window;
}

Tensor plus_bias(const Tensor& sums, const Call& call) {
  const DType dtype = accumulator_for(call.tensor("input").dtype);
  const DType wide = is_floating(dtype) ? DType::float32 : dtype;
  return contiguous(aten("add.Tensor", {converted(sums, wide), converted(of_rank(call, "bias", 1), wide), Scalar(1)}),
                    dtype);
}

/// `weight` is as PyTorch has it. Gives the sums with their channels last.
Tensor sums_of(const Convolution& convolution, const Tensor& weight, const Call& call) {
  const Tensor input = channels_first(call.tensor("input"));
  require(is_floating(input.dtype) == is_floating(weight.dtype), "it mixes integers and floats");
  const DType dtype =
      sum_dtype(input, weight.numel() / std::max<Integer>(weight.sizes[convolution.transposed ? 1 : 0], 1));
  const Dims sizes = convolved_sizes(convolution, input, weight, nullptr);
  const Tensor sums = empty_tensor(dtype, sizes, channels_last_order(sizes.size()));
  convolve(convolution, channels_first(less_zero_point(call.tensor("input"), call, "input_zp", dtype)),
           less_zero_point(weight, call, "weight_zp", dtype), nullptr, sums);
  return sums.permuted(sums.dim_order);
}

Tensors convolution_with(const Tensor& weight, Integer groups, const Call& call) {
  const Dims& dilation = call.ints(call.has("dilation") ? "dilation" : "dialation");  // The dialect has both.
  const DimsView spatial = DimsView(call.tensor("input").sizes).subspan(1);
  const Window window =
      exact_window(DimsView(weight.sizes).subspan(2), call.ints("stride"), dilation, integers_of(call, "pad"), spatial);
  return {plus_bias(sums_of({window, groups}, weight, call), call)};
}

template <Integer rank>
Tensors convolution(const Call& call) {
  of_rank(call, "input", rank);
  return convolution_with(channels_first(of_rank(call, "weight", rank)), 1, call);
}

/// The weight is (KH, KW, C, M).
Tensors depthwise_convolution(const Call& call) {
  const Tensor& weight = of_rank(call, "weight", 4);
  const Dims& sizes = weight.sizes;
  const Tensor by_output = weight.permuted(Dims{2, 3, 0, 1}).reshaped({sizes[2] * sizes[3], 1, sizes[0], sizes[1]});
  require(of_rank(call, "input", 4).sizes[3] == sizes[2], "the weight has {} channels", sizes[2]);
  return convolution_with(by_output, sizes[2], call);
}

/// Its padding is of the result, and cuts it where it is negative.
Tensors transposed_convolution(const Call& call) {
  of_rank(call, "input", 4);
  const Tensor weight = of_rank(call, "weight", 4).permuted(Dims{3, 0, 1, 2});
  const Dims& pads = call.ints("out_pad");
  require(pads.size() == 4, "it has {} paddings", pads.size());
  const Window window = make_window(DimsView(weight.sizes).subspan(2), call.ints("stride"), Dims{1}, Dims{0});
  const Tensor sums = sums_of({.window = window, .transposed = true, .output_padding = {0, 0}}, weight, call);
  return {plus_bias(aten("constant_pad_nd", {sums, Dims{0, 0, pads[2], pads[3], pads[0], pads[1]}, Scalar(0)}), call)};
}

Tensors matrix_product(const Call& call) {
  const Tensor& a = of_rank(call, 0, 3);
  const DType dtype = sum_dtype(a, a.sizes[2]);
  const Tensor sums = aten("bmm", {less_zero_point(a, call, "input_zp", dtype),
                                   less_zero_point(of_rank(call, 1, 3), call, "weight_zp", dtype)});
  return {converted(sums, is_floating(a.dtype) ? DType::float32 : accumulator_for(a.dtype))};
}

Window pooling_window(const Call& call) {
  const Dims kernel = per_axis("kernel", call.ints("kernel"), 2, 1);
  Window window = exact_window(kernel, call.ints("stride"), Dims{1}, integers_of(call, "pad"),
                               DimsView(of_rank(call, 0, 4).sizes).subspan(1));
  for (const Axis& axis : window) require(std::max(axis.before, axis.after) < axis.kernel, "a window is all padding");
  return window;
}

Tensor room_for_pooled(const Window& window, const Tensor& input, DType dtype) {
  const Dims& sizes = input.sizes;
  return empty_tensor(dtype, {sizes[0], window[0].windows(sizes[1]), window[1].windows(sizes[2]), sizes[3]});
}

Tensors max_pooling(const Call& call) {
  const Window window = pooling_window(call);
  const Tensor out = room_for_pooled(window, call.tensor(0), call.tensor(0).dtype);
  max_pool(window, channels_first(call.tensor(0)), channels_first(out));
  return {out};
}

Tensor window_sums(const Window& window, const Tensor& values) {
  const Tensor sums = room_for_pooled(window, values, DType::float64);
  average_pool(window, channels_first(values), channels_first(sums), false, 1);
  return sums;
}

/// Padding does not count. Integers are divided by a multiplier and a shift.
Tensors average_pooling(const Call& call) {
  const Tensor& input = call.tensor(0);
  const Window window = pooling_window(call);
  const Tensor sums = window_sums(window, less_zero_point(input, call, "input_zp", DType::float64));
  const Tensor ones = empty_tensor(DType::float64, {1, input.sizes[1], input.sizes[2], 1});
  fill_elements(ones, 1);
  const Tensor counts = window_sums(window, ones);
  if (is_floating(input.dtype)) return {contiguous(aten("div.Tensor", {sums, counts}), input.dtype)};
  const auto divided = [point = number_of(call, "output_zp").to<Integer>()](Integer sum, Integer count) {
    count = std::max<Integer>(count, 1);
    const int bits = std::bit_width(static_cast<std::uint32_t>(count - 1));
    return apply_scale(sum, (Integer{(1 << 30) + 1} << bits) / count, 30 + bits) + point;
  };
  const Tensor averages = empty_tensor(DType::int64, sums.sizes);
  map_elements<Integer>(averages, divided, sums, counts);
  return {saturated(averages, input.dtype)};
}

/// Where each place of the result lies in the input, along one dim: `place × denominator + offset`, over `numerator`.
struct Resampling {
  Integer numerator;
  Integer denominator;
  Integer offset;
  Integer border;
};

/// For integers the weights are not divided by the numerator.
Tensor resampled(const Tensor& input, Integer dim, const Resampling& by, bool is_bilinear, bool is_exact) {
  require(by.numerator > 0 && by.numerator <= 2048 && by.denominator > 0, "a scale is out of range");
  const auto is_short = [](Integer number) { return number == static_cast<std::int16_t>(number); };
  require(is_short(by.denominator) && is_short(by.offset) && is_short(by.border), "a border is out of range");
  const Integer size = input.sizes[dim];
  const Integer reach = (size - 1) * by.numerator - by.offset + by.border;
  require(reach >= 0 && reach % by.denominator == 0, "its scale and borders give no whole size");
  const Tensor out = empty_tensor(input.dtype, resized(input.sizes, dim, checked_size(reach / by.denominator + 1)));
  for (Integer place = 0; place < out.sizes[dim]; ++place) {
    const Integer at = place * by.denominator + by.offset;
    const Integer rest = (at % by.numerator + by.numerator) % by.numerator;
    const Integer below = (at - rest) / by.numerator;
    const auto row = [&](Integer index) { return input.selected(dim, std::clamp<Integer>(index, 0, size - 1)); };
    if (!is_bilinear) {
      copy_elements(row(2 * rest >= by.numerator ? below + 1 : below), out.selected(dim, place));
      continue;
    }
    const auto whole = static_cast<double>(is_exact ? by.numerator : 1);
    const double share = whole * static_cast<double>(rest) / static_cast<double>(by.numerator);
    map_elements<double>(
        out.selected(dim, place), [=](double a, double b) { return a * (whole - share) + b * share; }, row(below),
        row(below + 1));
  }
  return out;
}

Tensors resize(const Call& call) {
  const Tensor& input = of_rank(call, 0, 4);
  const Dims scale = integers_of(call, "scale_factors");
  const Dims offset = integers_of(call, "offset");
  const Dims border = integers_of(call, "border");
  require(scale.size() == 4 && offset.size() == 2 && border.size() == 2, "its scale or borders are not for two dims");
  const bool is_bilinear = call.string("resize_mode") == "bilinear";
  Tensor values = is_bilinear ? converted(input, DType::float64) : input;
  for (std::size_t i = 0; i < 2; ++i) {
    values = resampled(values, static_cast<Integer>(i) + 1, {scale[2 * i], scale[2 * i + 1], offset[i], border[i]},
                       is_bilinear, !is_floating(input.dtype));
  }
  return {contiguous(values, is_bilinear ? accumulator_for(input.dtype) : input.dtype)};
}

}  // namespace

std::vector<NamedOperator> window_operators() {
  return {
      {"AVG_POOL2D", average_pooling},
      {"CONV2D", convolution<4>},
      {"CONV3D", convolution<5>},
      {"DEPTHWISE_CONV2D", depthwise_convolution},
      {"MATMUL", matrix_product},
      {"MAX_POOL2D", max_pooling},
      {"RESIZE", resize},
      {"TRANSPOSE_CONV2D", transposed_convolution},
  };
}

}  // namespace dimscope::tosa
