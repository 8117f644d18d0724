#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/pointwise.hpp"

namespace dimscope {
namespace {

constexpr Quirk zeroes_negative_infinity =
    quirk("zeroes-negative-infinity", "returns 0 for -inf, where PyTorch returns NaN");

/// The normal distribution function. In float it is within 1e-7, by formula 7.1.26 of Abramowitz and Stegun.
inline float normal_cdf(float x) {
  const float z = std::abs(x) / std::numbers::sqrt2_v<float>;
  const float t = 1 / (1 + 0.3275911F * z);
  const float series =
      ((((1.061405429F * t - 1.453152027F) * t + 1.421413741F) * t - 0.284496736F) * t + 0.254829592F) * t;
  const float tail = series * vector_exp(-z * z) / 2;
  return x < 0 ? tail : 1 - tail;
}

inline double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// Its tanh approximation, written with (1 + tanh y) / 2 = 1 / (1 + e^-2y).
template <class T>
T approximate_normal_cdf(T x) {
  constexpr T twice_beta = 2 * std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  return 1 / (1 + vector_exp(-twice_beta * (x + T(0.044715) * x * x * x)));
}

template <class T>
void map_gelu(const Tensor& self, const Tensor& out, bool is_approximate) {
  if (is_approximate) return map_elements<T>(out, [](T x) { return x * approximate_normal_cdf(x); }, self);
  map_elements<T>(out, [](T x) { return x * normal_cdf(x); }, self);
}

void run_gelu(const Call& call, DType common) {
  const std::string_view approximate = call.string("approximate");
  require(approximate == "none" || approximate == "tanh", "approximate is neither none nor tanh");
  visit_floating(common, [&]<class T>() { map_gelu<T>(call.tensor(0), call.out(), approximate == "tanh"); });
  // Only a second pass can ask about the quirk without slowing the first, so it is skipped where no quirk is active.
  if (call.quirks == nullptr || call.quirks->active.empty()) return;
  const auto patch = [&call](double x, double y) {
    return x == -HUGE_VAL && call.follows(zeroes_negative_infinity) ? 0 : y;
  };
  map_elements<double>(call.out(), patch, call.tensor(0), call.out());
}

void run_relu(const Call& call, DType common) {
  visit_real(common,
             [&]<class T>() { map_elements<T>(call.out(), [](T x) { return x < 0 ? T{0} : x; }, call.tensor(0)); });
}

void run_leaky_relu(const Call& call, DType common) {
  visit_floating(common, [&]<class T>() {
    const T slope = call.scalar("negative_slope").to<T>();
    map_elements<T>(call.out(), [slope](T x) { return x < 0 ? x * slope : x; }, call.tensor(0));
  });
}

void run_elu(const Call& call, DType /*common*/) {
  const double alpha = call.real("alpha");
  const double scale = call.real("scale");
  const double input_scale = call.real("input_scale");
  const auto elu = [=](double x) { return scale * (x <= 0 ? alpha * std::expm1(x * input_scale) : x); };
  map_elements<double>(call.out(), elu, call.tensor(0));
}

/// A bound that is None is the widest of the compute type.
Tensor bound_of(const Call& call, int position, DType common, bool is_upper) {
  if (call.has(position)) return operand_of(call, position, common);
  if (is_floating(common)) return scalar_tensor(DType::float64, is_upper ? HUGE_VAL : -HUGE_VAL);
  using Limits = std::numeric_limits<std::int64_t>;
  return scalar_tensor(DType::int64, is_upper ? Limits::max() : Limits::min());
}

void run_clamp(const Call& call, DType common) {
  visit_real(common, [&]<class T>() {
    const auto clamp = [](T x, T low, T high) { return nan_min(nan_max(x, low), high); };
    map_elements<T>(call.out(), clamp, call.tensor(0), bound_of(call, 1, common, false),
                    bound_of(call, 2, common, true));
  });
}

void select(const Tensor& out, DType common, const Tensor& condition, const Tensor& chosen, const Tensor& otherwise) {
  if (is_complex(common)) {
    using T = std::complex<double>;
    return map_elements<T>(out, [](T test, T a, T b) { return test != T{} ? a : b; }, condition, chosen, otherwise);
  }
  visit_real(common, [&]<class T>() {
    map_elements<T>(out, [](T test, T a, T b) { return test != 0 ? a : b; }, condition, chosen, otherwise);
  });
}

void run_where(const Call& call, DType common) {
  select(call.out(), common, call.tensor("condition"), call.tensor("self"), call.tensor("other"));
}

void run_masked_fill(const Call& call, DType common) {
  select(call.out(), common, call.tensor("mask"), scalar_tensor(common, call.scalar("value")), call.tensor("self"));
}

}  // namespace

Kernels activation_kernels() {
  const Guard keeps_dtype = same_dtype({"self", "out"});
  const Guard has_a_bound =
      guard("min or max is given", [](const Call& call) { return call.has("min") || call.has("max"); });
  const Guard is_known_form = guard("approximate is none or tanh", [](const Call& call) {
    return call.string("approximate") == "none" || call.string("approximate") == "tanh";
  });
  const Signature number_bounds{{"self"}, {"min", "max"}};
  const Signature choices{.tensors = {"self", "other"}, .selector = "condition"};
  return make_kernels({
      {.name = "aten::relu.out",
       .signature = self_alone(),
       .run = run_relu,
       .takes = dtypes::realhbf16,
       .guards = {keeps_dtype}},
      {.name = "aten::leaky_relu.out",
       .signature = self_alone(),
       .run = run_leaky_relu,
       .takes = dtypes::floathbf16,
       .guards = {keeps_dtype, fits_out_dtype("negative_slope")}},
      {.name = "aten::elu.out",
       .signature = self_alone(),
       .run = run_elu,
       .takes = dtypes::floathbf16,
       .guards = {keeps_dtype}},
      {.name = "aten::gelu.out",
       .signature = self_alone(),
       .run = run_gelu,
       .takes = dtypes::floathbf16,
       .guards = {keeps_dtype, is_known_form},
       .quirks = {zeroes_negative_infinity.only(KernelLibrary::portable)},
       .optimized = Pointwise::Optimized::unguarded},
      {.name = "aten::hardtanh.out",
       .signature = self_alone(),
       .run = run_clamp,
       .takes = dtypes::realhbf16,
       .guards = {keeps_dtype, fits_out_dtype("min_val"), fits_out_dtype("max_val")}},
      {.name = "aten::clamp.out",
       .signature = number_bounds,
       .run = run_clamp,
       .guards = {has_a_bound, out_has_common_dtype(number_bounds), fits_out_dtype("min"), fits_out_dtype("max")}},
      {.name = "aten::clamp.Tensor_out",
       .signature = {{"self", "min", "max"}},
       .run = run_clamp,
       .guards = {has_a_bound}},
      {.name = "aten::where.self_out",
       .signature = choices,
       .run = run_where,
       .guards = {out_has_common_dtype(choices), dtype_in({"condition"}, {DType::boolean, DType::uint8})}},
      {.name = "aten::masked_fill.Scalar_out",
       .signature = {.tensors = {"self"}, .selector = "mask"},
       .run = run_masked_fill,
       .guards = {keeps_dtype, dtype_in({"mask"}, dtypes::boolean)}},
  });
}

}  // namespace dimscope
