// Operators that make a tensor from numbers: constants, ranges and random values.

#include <cmath>
#include <random>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

constexpr Quirk steps_before_truncating =
    quirk("steps-before-truncating", "truncates each element of an integer range; PyTorch truncates start and step");
constexpr Quirk steps_in_float64 = quirk("steps-in-float64", "counts in float64, which rounds integers above 2^53");

DType dtype_of_number(Scalar number) { return number.is_double() ? DType::float32 : number.dtype(); }

Shapes infer_sized(const Call& call) {
  const DType usual = call.has("fill_value") ? dtype_of_number(call.scalar("fill_value")) : DType::float32;
  return {{out_dtype_or(call, usual), checked_sizes(call.ints("size"))}};
}

Shapes infer_scalar_tensor(const Call& call) { return {{out_dtype_or(call, DType::float32), {}}}; }

Shapes infer_full_like(const Call& call) {
  const Tensor& self = call.tensor("self");
  return {{out_dtype_or(call, self.dtype), self.sizes}};
}

Shapes infer_fill_with_tensor(const Call& call) {
  require(call.tensor("value").rank() == 0, "value has rank {}, not 0", call.tensor("value").rank());
  return like_self(call);
}

auto fill_with(int number) {
  return [number](const Call& call) { fill_elements(call.out(), number); };
}

auto fill_with_argument(std::string_view name) {
  return [name](const Call& call) { fill_elements(call.out(), call.scalar(name)); };
}

struct Range {
  Scalar start;
  Scalar end;
  Scalar step;

  explicit Range(const Call& call)
      : start(call.has("start") ? call.scalar("start") : 0),
        end(call.scalar("end")),
        step(call.has("step") ? call.scalar("step") : 1) {}

  [[nodiscard]] bool is_integral() const { return !start.is_double() && !end.is_double() && !step.is_double(); }

  [[nodiscard]] std::int64_t count() const {
    // long double holds every int64 on x86-64, while fractions must round as PyTorch's doubles do.
    const double steps =
        is_integral() ? static_cast<double>((end.to<long double>() - start.to<long double>()) / step.to<long double>())
                      : (end.to<double>() - start.to<double>()) / step.to<double>();
    require(steps >= 0 && std::isfinite(steps), "steps of {} do not lead from {} to {}", step.to<double>(),
            start.to<double>(), end.to<double>());
    return checked_size(convert_number<std::int64_t>(std::ceil(steps)));
  }
};

Shapes infer_arange(const Call& call) {
  const Range range(call);
  return {{out_dtype_or(call, range.is_integral() ? DType::int64 : DType::float32), {range.count()}}};
}

/// `Counter` is unsigned for integers, so that an overflow wraps.
template <class T, class Counter>
void count_up(const Range& range, const Tensor& out) {
  const auto start = static_cast<Counter>(range.start.to<T>());
  const auto step = static_cast<Counter>(range.step.to<T>());
  const Results<T> results(out);
  for (std::int64_t i = 0; i < results.size(); ++i) results[i] = static_cast<T>(start + static_cast<Counter>(i) * step);
  results.store();
}

void run_arange(const Call& call) {
  const Range range(call);
  const bool is_large = std::abs(range.start.to<double>()) > 0x1p53 || std::abs(range.end.to<double>()) > 0x1p53;
  const bool counts_in_float64 = is_floating(call.out().dtype) || (is_large && call.follows(steps_in_float64)) ||
                                 (!range.is_integral() && call.follows(steps_before_truncating));
  if (counts_in_float64) return count_up<double, double>(range, call.out());
  count_up<std::int64_t, std::uint64_t>(range, call.out());
}

/// The real kernels seed from the system. We draw the same numbers each time, so that the two runs can be compared.
template <class Distribution>
Tensor random_tensor(const Dims& sizes) {
  std::mt19937 generator;
  Distribution distribution;
  Tensor tensor = empty_tensor(DType::float32, sizes);
  std::generate_n(tensor.as<float>(), tensor.numel(), [&] {
    spend(1);
    return distribution(generator);
  });
  return tensor;
}

using Uniform = std::uniform_real_distribution<float>;

template <class Distribution>
void run_random(const Call& call) {
  copy_elements(random_tensor<Distribution>(call.out().sizes), call.out());
}

Shapes infer_dropout(const Call& call) {
  const Tensor& input = call.tensor("input");
  require(call.real("p") >= 0 && call.real("p") <= 1, "p is {}, which is no probability", call.real("p"));
  return {shape_of(input), {DType::boolean, input.sizes}};
}

bool drops_elements(const Call& call) { return (!call.has("train") || call.boolean("train")) && call.real("p") != 0; }

void run_dropout(const Call& call) {
  const Tensor& input = call.tensor("input");
  if (!drops_elements(call)) {
    copy_elements(input, call.out(0));
    return fill_elements(call.out(1), true);
  }
  const double p = call.real("p");
  const Values<float> draws(random_tensor<Uniform>(input.sizes));
  const Values<double> in(input);
  const Results<double> out(call.out(0));
  const Results<bool> kept(call.out(1));
  for (std::int64_t i = 0; i < in.size(); ++i) {
    kept[i] = draws[i] >= p && p < 1;
    out[i] = kept[i] ? in[i] / (1 - p) : 0;
  }
  out.store();
  kept.store();
}

bool has_familiar_memory_format(const Call& call) {
  constexpr std::int64_t contiguous_format = 0;
  constexpr std::int64_t preserve_format = 1;
  const std::int64_t format = call.integer_or("memory_format", preserve_format);
  return format == contiguous_format || format == preserve_format;
}

}  // namespace

Kernels creation_kernels() {
  const Guard real_out = dtype_in({"out"}, dtypes::realhbbf16);
  const Guard floating_out = dtype_in({"out"}, dtypes::floathbf16);
  const Guard numeric_out = dtype_in({"out"}, dtypes::realhbf16);
  const Guard one_layout = same_dim_order({"self", "out"});
  const std::vector<Guard> fill_guards{same_dtype({"self", "out"}), one_layout, real_out};
  const std::vector<Quirk> range_quirks{steps_before_truncating, steps_in_float64};
  return {
      {.name = "aten::empty.out", .infer = infer_sized, .run = fill_with(0)},
      {.name = "dim_order_ops::_empty_dim_order.out", .infer = infer_sized, .run = fill_with(0)},
      {.name = "aten::zeros.out", .infer = infer_sized, .run = fill_with(0)},
      {.name = "aten::ones.out", .infer = infer_sized, .run = fill_with(1), .guards = {real_out}},
      {.name = "aten::full.out",
       .infer = infer_sized,
       .run = fill_with_argument("fill_value"),
       .guards = {real_out, fits_out_dtype("fill_value")}},
      {.name = "aten::full_like.out",
       .infer = infer_full_like,
       .run = fill_with_argument("fill_value"),
       .guards = {guard("memory_format is None, contiguous_format or preserve_format", has_familiar_memory_format),
                  one_layout, default_dim_order({"self"}), real_out, fits_out_dtype("fill_value")}},
      {.name = "aten::scalar_tensor.out",
       .infer = infer_scalar_tensor,
       .run = fill_with_argument("s"),
       .guards = {real_out, fits_out_dtype("s")}},
      {.name = "aten::fill.Scalar_out",
       .infer = like_self,
       .run = fill_with_argument("value"),
       .guards = fill_guards + fits_out_dtype("value")},
      {.name = "aten::fill.Tensor_out",
       .infer = infer_fill_with_tensor,
       .run = [](const Call& call) { copy_elements(call.tensor("value"), call.out()); },
       .guards = fill_guards + dtype_in({"value"}, dtypes::realhbbf16)},
      {.name = "aten::arange.out", .infer = infer_arange, .run = run_arange, .guards = {numeric_out}},
      {.name = "aten::arange.start_out",
       .infer = infer_arange,
       .run = run_arange,
       .guards = {numeric_out},
       .quirks = range_quirks},
      {.name = "aten::rand.out", .infer = infer_sized, .run = run_random<Uniform>, .guards = {floating_out}},
      {.name = "aten::randn.out",
       .infer = infer_sized,
       .run = run_random<std::normal_distribution<float>>,
       .guards = {floating_out}},
      {.name = "aten::native_dropout.out",
       .infer = infer_dropout,
       .run = run_dropout,
       .guards = {same_dtype({"input", "out0"}), same_dim_order({"input", "out0", "out1"}),
                  dtype_in({"out1"}, dtypes::boolean),
                  dtype_in({"input"}, dtypes::floathbf16).when("it drops elements", drops_elements)}},
  };
}

}  // namespace dimscope
