// quantized_decomposed:: operators that quantize, dequantize and choose scales. The real ones check with ET_CHECK, so
// that nearly every guard aborts.

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/kernels/affine.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/window.hpp"
#include "runtime/tensor/relabelling.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

constexpr DTypeSet code_dtypes{DType::uint8, DType::int8, DType::int16, DType::int32, DType::uint16, DType::bits16};

bool has_narrow_zero_points(const Call& call) {
  const Tensor* zero_points = call.optional_tensor("zero_points");
  return zero_points != nullptr && zero_points->dtype == DType::int32 && call.tensor("input").numel() > 0;
}

constexpr Quirk misreads_zero_points =
    quirk("misreads-zero-points", "reads int32 zero points as int64, and so past their end", has_narrow_zero_points);

void insist(bool condition, std::string_view reason) {
  if (!condition) abort_process(reason);
}

CodeRange range_of(const Call& call, const char* lowest = "quant_min", const char* highest = "quant_max") {
  const CodeRange range{call.integer(lowest), call.integer(highest)};
  if (range.lowest > range.highest) abort_process(fmt::format("{} is above {}", lowest, highest));
  return range;
}

/// How many elements in a row share a scale. Checks that there is a scale for each run.
std::int64_t run_length(const Call& call) {
  const Tensor& input = call.tensor("input");
  const Tensor* scales = std::get_if<Tensor>(&call[1]);
  std::int64_t count = 1;
  std::int64_t run = input.numel();
  if (call.has("axis")) {
    const std::int64_t axis = call.integer("axis");
    insist(axis >= -input.rank() && axis < input.rank(), "axis is not a dim of input");
    count = input.size(axis);
    run = element_count(DimsView(input.sizes).subspan(wrap_dim(axis, input.rank()) + 1));
  } else if (call.has("scales")) {
    insist(input.rank() > 0, "input has rank 0, and so no tokens");
    run = input.size(-1);
    count = element_count(DimsView(input.sizes).first(input.sizes.size() - 1));
  }
  if (scales != nullptr) {
    insist(scales->numel() == count, "the number of scales does not fit input");
    insist(!call.has(2) || call.tensor(2).numel() == count, "the number of zero points does not fit input");
  }
  return run;
}

/// Every overload has the input, the scale and the zero point first.
Affine affine_of(const Call& call) {
  if (std::holds_alternative<Scalar>(call[1])) return uniform_affine(call.real(1), call.integer(2));
  return affine_of(call.tensor(1), call.optional_tensor(2), run_length(call));
}

bool range_fits(CodeRange range, DType dtype) {
  const int bits = 8 * static_cast<int>(element_size(dtype));
  const bool is_signed = dtype == DType::int8 || dtype == DType::int16 || dtype == DType::int32;
  const std::int64_t lowest = is_signed ? -(std::int64_t{1} << (bits - 1)) : 0;
  return range.lowest >= lowest && range.highest < lowest + (std::int64_t{1} << bits);
}

Shapes infer_quantize(const Call& call) {
  const DType dtype = call.dtype("dtype");
  insist(code_dtypes.contains(dtype), "dtype is not one that holds codes");
  insist(range_fits(range_of(call), dtype), "quant_min or quant_max is outside dtype");
  run_length(call);
  return {{dtype, call.tensor("input").sizes}};
}

void run_quantize(const Call& call) { quantize(affine_of(call), range_of(call), call.tensor("input"), call.out()); }

Shapes infer_dequantize(const Call& call) {
  run_length(call);
  return {{call.dtype_or("out_dtype", call.dtype_or("output_dtype", DType::float32)), call.tensor("input").sizes}};
}

void run_dequantize(const Call& call) {
  if (has_narrow_zero_points(call) && call.follows(misreads_zero_points)) {
    out_of_bounds("it reads int32 zero points as int64");
  }
  dequantize(affine_of(call), call.tensor("input"), call.out());
}

/// Of the walk over one channel, until 1.4.
Dims walked_strides(const Call& call) {
  const Tensor& input = call.tensor("input");
  Dims other_dims = contiguous_order(input.sizes.size());
  std::erase(other_dims, wrap_dim(call.integer("axis"), input.rank()));
  return strides_with_default_rewind(input, other_dims);
}

bool walk_stays_inside(const Call& call) {
  const Tensor& input = call.tensor("input");
  return is_contiguous_order(input.dim_order) || stays_within(input.sizes, walked_strides(call), input.numel());
}

/// What the stray writes hit depends on the heap. The wheels to 1.1 die of them; later ones mostly return.
Kernel with_old_walk(Kernel kernel) {
  kernel.guards.push_back(
      layout_guard("its walk over a channel, which knows only the default order, stays inside input", {"input"},
                   walk_stays_inside)
          .aborting()
          .until({1, 1}));
  const auto walk = [](Call& call) { call.addressed("input").strides = walked_strides(call); };
  kernel.assumes.insert(
      kernel.assumes.begin(),
      addressing("steps through each channel of input as if the dims were in the default order", walk).until({1, 4}));
  return kernel;
}

struct Choice {
  double scale = 0;
  std::int64_t zero_point = 0;
};

/// The real kernel's choice, in both runs. PyTorch's differs only for values so near 0 that any scale serves.
Choice choose(const float* begin, const float* end, CodeRange range) {
  constexpr double scale_of_zeros = 0.1;
  constexpr double least_scale = 6.1e-5F;
  float lowest = 0;
  float highest = 0;
  for (const float* value = begin; value != end; ++value) {
    lowest = std::min(lowest, *value);
    highest = std::max(highest, *value);
  }
  const double scale = (double{highest} - lowest) / (static_cast<double>(range.highest) - range.lowest);
  if (std::isinf(1 / static_cast<float>(scale))) return {scale_of_zeros, range.lowest};
  const auto zero_point = static_cast<float>(static_cast<double>(range.lowest) - lowest / scale);
  return {std::max(scale, least_scale),
          std::clamp(convert_number<std::int64_t>(std::nearbyint(zero_point)), range.lowest, range.highest)};
}

void choose_for_runs(const Call& call, CodeRange range) {
  const Values<float> input(call.tensor("input"));
  const Results<double> scales(call.out(0));
  const Results<std::int64_t> zero_points(call.out(1));
  const std::int64_t run = input.size() / scales.size();
  for (std::int64_t i = 0; i < scales.size(); ++i) {
    const Choice choice = choose(input.data() + i * run, input.data() + (i + 1) * run, range);
    scales[i] = choice.scale;
    zero_points[i] = choice.zero_point;
  }
  scales.store();
  zero_points.store();
}

Shapes infer_choice(const Call& call) {
  insist(call.integer("quant_min") < call.integer("quant_max"), "quant_min is not below quant_max");
  return {{DType::float64, {1}}, {DType::int64, {1}}};
}

Shapes infer_token_choices(const Call& call) {
  Dims sizes = call.tensor("input").sizes;
  insist(!sizes.empty(), "input has rank 0, and so no tokens");
  sizes.back() = 1;
  return {{DType::float64, sizes}, {DType::int64, sizes}};
}

Shapes infer_add(const Call& call) {
  insist(call.tensor("a").sizes == call.tensor("b").sizes, "a and b have different sizes");
  return like_self(call);
}

void run_add(const Call& call) {
  const Tensor sum = dequantized(uniform_affine(call.real("a_scale"), call.integer("a_zero_point")), call.tensor("a"));
  const Tensor b = dequantized(uniform_affine(call.real("b_scale"), call.integer("b_zero_point")), call.tensor("b"));
  add_products(sum, b, scalar_tensor(DType::float32, 1));
  quantize(uniform_affine(call.real("out_scale"), call.integer("out_zero_point")),
           range_of(call, "out_quant_min", "out_quant_max"), sum, call.out());
}

bool add_ranges_fit(const Call& call) {
  return range_fits(range_of(call, "a_quant_min", "a_quant_max"), DType::uint8) &&
         range_fits(range_of(call, "b_quant_min", "b_quant_max"), DType::uint8) &&
         range_fits(range_of(call, "out_quant_min", "out_quant_max"), DType::uint8);
}

Guard has_stated_dtype(const char* operand) {
  return guard(fmt::format("{} is of the given dtype", operand),
               [operand](const Call& call) { return call.tensor(operand).dtype == call.dtype("dtype"); })
      .aborting();
}

Guard aborts_unless(Names operands, DTypeSet allowed) { return dtype_in(std::move(operands), allowed).aborting(); }

Kernel quantizer(std::string_view overload, std::vector<Guard> guards, Assumption assumption) {
  guards.insert(guards.end(), {aborts_unless({"input"}, dtypes::floath), has_stated_dtype("out")});
  return {.name = fmt::format("quantized_decomposed::quantize_{}", overload),
          .infer = infer_quantize,
          .run = run_quantize,
          .guards = std::move(guards),
          .assumes = {std::move(assumption)}};
}

Kernel dequantizer(std::string_view overload, std::vector<Guard> guards, Assumption assumption,
                   std::vector<Quirk> quirks = {}) {
  guards.insert(guards.end(), {aborts_unless({"input"}, code_dtypes), has_stated_dtype("input"),
                               aborts_unless({"out"}, dtypes::floath)});
  return {.name = fmt::format("quantized_decomposed::dequantize_{}", overload),
          .infer = infer_dequantize,
          .run = run_dequantize,
          .guards = std::move(guards),
          .assumes = {std::move(assumption)},
          .quirks = std::move(quirks)};
}

}  // namespace

Kernels quantization_kernels() {
  const Assumption one_loop = addressed_like("input", {"out"});
  const Assumption by_rows = as_if_contiguous({"input", "scales", "zero_points", "out"});
  const std::vector exact_scales{aborts_unless({"scales"}, {DType::float64}),
                                 aborts_unless({"zero_points"}, {DType::int64})};
  const std::vector any_scales{aborts_unless({"scales"}, dtypes::floats),
                               aborts_unless({"zero_points"}, {DType::int32, DType::int64})};
  const Guard long_zero_point = aborts_unless({"zero_point"}, {DType::int64});
  const std::vector choice_guards{aborts_unless({"input"}, {DType::float32}),
                                  aborts_unless({"scale_out"}, {DType::float64}),
                                  aborts_unless({"zero_point_out"}, {DType::int64})};
  return {
      quantizer("per_tensor.out", {}, one_loop),
      quantizer("per_tensor.Tensor_out", {dtype_in({"scale"}, {DType::float64}), long_zero_point}, one_loop),
      quantizer("per_channel.out", exact_scales, as_if_contiguous({"input", "out"})),
      quantizer("per_token.out", exact_scales, by_rows),
      dequantizer("per_tensor.out", {}, one_loop),
      dequantizer("per_tensor.Tensor_out", {aborts_unless({"scale"}, {DType::float64}), long_zero_point}, one_loop),
      with_old_walk(dequantizer("per_channel.out", any_scales, one_loop, {misreads_zero_points})),
      dequantizer("per_token.out", any_scales, by_rows, {misreads_zero_points}),
      {.name = "quantized_decomposed::choose_qparams.Tensor_out",
       .infer = infer_choice,
       .run = [](const Call& call) { choose_for_runs(call, range_of(call)); },
       .guards = choice_guards},
      {.name = "quantized_decomposed::choose_qparams_per_token_asymmetric.out",
       .infer = infer_token_choices,
       .run = [](const Call& call) { choose_for_runs(call, {-128, 127}); },
       .guards = choice_guards,
       .assumes = {as_if_contiguous({"input", "scale_out", "zero_point_out"})}},
      {.name = "quantized_decomposed::add.out",
       .infer = infer_add,
       .run = run_add,
       .guards = {same_dtype({"a", "b", "out"}).aborting(),
                  guard("every range of codes lies within 0 to 255", add_ranges_fit).aborting(),
                  aborts_unless({"a"}, dtypes::ints)},
       .assumes = {addressed_like("a", {"b", "out"})}},
  };
}

}  // namespace dimscope
