#include <cmath>
#include <complex>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/pointwise.hpp"

namespace dimscope {
namespace {

constexpr Quirk keeps_nan = quirk("keeps-nan", "returns NaN for a NaN, where PyTorch returns 0");

/// A function of the C library, which takes any real dtype and gives a floating one.
Pointwise math(std::string name, float (*in_float)(float), double (*in_double)(double)) {
  const auto run = [=](const Call& call, DType common) {
    if (common == DType::float64) return map_elements<double>(call.out(), in_double, call.tensor(0));
    map_elements<float>(call.out(), in_float, call.tensor(0));
  };
  return {std::move(name), self_alone(), ResultType::floating, run};
}

/// The same, for a function that is worth inlining.
template <class Function>
Pointwise floating(std::string name, Function function) {
  const auto run = [function](const Call& call, DType common) {
    visit_floating(common, [&]<class T>() { map_elements<T>(call.out(), function, call.tensor(0)); });
  };
  return {std::move(name), self_alone(), ResultType::floating, run};
}

Pointwise keeping_dtype(std::string name, std::function<void(const Call&, DType)> run, DTypeSet takes) {
  return {std::move(name), self_alone(), ResultType::common, std::move(run), takes, {same_dtype({"self", "out"})}};
}

/// Integers are left as they are.
Pointwise rounding(std::string name, float (*in_float)(float), double (*in_double)(double)) {
  const auto run = [round = math({}, in_float, in_double).run](const Call& call, DType common) {
    if (is_floating(common)) return round(call, common);
    copy_elements(call.tensor(0), call.out());
  };
  return keeping_dtype(std::move(name), run, dtypes::realhbf16);
}

template <class Function>
Pointwise predicate(std::string name, Function function) {
  Pointwise op = floating(std::move(name), function);
  op.result = ResultType::boolean;
  return op;
}

void run_abs(const Call& call, DType common) {
  if (is_complex(common)) {
    return map_elements<std::complex<double>>(
        call.out(), [](std::complex<double> z) { return std::abs(z); }, call.tensor(0));
  }
  visit_real(common, [&]<class T>() {
    map_elements<T>(call.out(), [](T x) { return x < 0 ? static_cast<T>(-wrapping(x)) : x; }, call.tensor(0));
  });
}

void run_neg(const Call& call, DType common) {
  if (is_complex(common)) return map_elements<std::complex<double>>(call.out(), std::negate{}, call.tensor(0));
  visit_real(common, [&]<class T>() {
    map_elements<T>(call.out(), [](T x) { return static_cast<T>(-wrapping(x)); }, call.tensor(0));
  });
}

void run_sign(const Call& call, DType common) {
  visit_real(common, [&]<class T>() {
    const auto sign = [&call](T x) {
      return std::isnan(x) && call.follows(keeps_nan) ? x : static_cast<T>((x > 0) - (x < 0));
    };
    map_elements<T>(call.out(), sign, call.tensor(0));
  });
}

void run_conjugate(const Call& call, DType common) {
  if (!is_complex(common)) return copy_elements(call.tensor(0), call.out());
  map_elements<std::complex<double>>(call.out(), [](std::complex<double> z) { return std::conj(z); }, call.tensor(0));
}

void run_bitwise_not(const Call& call, DType common) {
  const std::int64_t mask = common == DType::boolean ? 1 : -1;
  map_elements<std::int64_t>(call.out(), [mask](std::int64_t x) { return x ^ mask; }, call.tensor(0));
}

void run_logit(const Call& call, DType /*common*/) {
  const double low = call.real_or("eps", -HUGE_VAL);
  const auto logit = [low](double x) {
    x = x < low ? low : x > 1 - low ? 1 - low : x;
    return std::log(x / (1 - x));
  };
  map_elements<double>(call.out(), logit, call.tensor(0));
}

Pointwise exponential() {
  Pointwise exp = floating("aten::exp.out", [](auto x) { return vector_exp(x); });
  exp.optimized = Pointwise::Optimized::unguarded;
  return exp;
}

}  // namespace

Kernels unary_kernels() {
  const Guard real_keeps_dtype = same_dtype({"self", "out"}).when("self is real", [](const Call& call) {
    return !is_complex(call.tensor(0).dtype);
  });
  Pointwise sign = keeping_dtype("aten::sign.out", run_sign, dtypes::realhbbf16);
  sign.quirks = {keeps_nan};
  return make_kernels({
      math("aten::acos.out", std::acosf, std::acos),
      math("aten::acosh.out", std::acoshf, std::acosh),
      math("aten::asin.out", std::asinf, std::asin),
      math("aten::asinh.out", std::asinhf, std::asinh),
      math("aten::atan.out", std::atanf, std::atan),
      math("aten::atanh.out", std::atanhf, std::atanh),
      math("aten::cos.out", std::cosf, std::cos),
      math("aten::cosh.out", std::coshf, std::cosh),
      math("aten::erf.out", std::erff, std::erf),
      math("aten::expm1.out", std::expm1f, std::expm1),
      math("aten::log.out", std::logf, std::log),
      math("aten::log10.out", std::log10f, std::log10),
      math("aten::log1p.out", std::log1pf, std::log1p),
      math("aten::log2.out", std::log2f, std::log2),
      math("aten::sin.out", std::sinf, std::sin),
      math("aten::sinh.out", std::sinhf, std::sinh),
      math("aten::sqrt.out", std::sqrtf, std::sqrt),
      math("aten::tan.out", std::tanf, std::tan),
      math("aten::tanh.out", std::tanhf, std::tanh),
      exponential(),
      floating("aten::reciprocal.out", [](auto x) { return 1 / x; }),
      floating("aten::rsqrt.out", [](auto x) { return 1 / std::sqrt(x); }),
      floating("aten::sigmoid.out", [](auto x) { return 1 / (1 + vector_exp(-x)); }),
      {"aten::logit.out",
       self_alone(),
       ResultType::floating,
       run_logit,
       dtypes::realhbbf16,
       {dtype_in({"out"}, dtypes::floats)}},

      rounding("aten::ceil.out", std::ceilf, std::ceil),
      rounding("aten::floor.out", std::floorf, std::floor),
      rounding("aten::round.out", std::nearbyintf, std::nearbyint),
      rounding("aten::trunc.out", std::truncf, std::trunc),

      predicate("aten::isinf.out", [](auto x) { return std::isinf(x); }),
      predicate("aten::isnan.out", [](auto x) { return std::isnan(x); }),
      predicate("aten::logical_not.out", [](auto x) { return x == 0; }),

      {"aten::abs.out",
       self_alone(),
       ResultType::real_part,
       run_abs,
       dtypes::realhbf16 | dtypes::complexh,
       {real_keeps_dtype}},
      keeping_dtype("aten::neg.out", run_neg, dtypes::realhbf16),
      keeping_dtype("aten::_conj_physical.out", run_conjugate, dtypes::complexh),
      keeping_dtype("aten::bitwise_not.out", run_bitwise_not, dtypes::intb),
      sign,
  });
}

}  // namespace dimscope
