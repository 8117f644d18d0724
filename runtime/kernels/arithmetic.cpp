#include <atomic>
#include <cmath>
#include <complex>

#include "runtime/kernels/division.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/pointwise.hpp"

namespace dimscope {
namespace {

using Optimized = Pointwise::Optimized;

bool swaps_with_alpha(const Call& call) {
  return call.tensor("self").numel() == 1 && call.tensor("other").numel() > 1 && call.real("alpha") != 1;
}

constexpr Quirk scales_wrong_operand = quirk(
    "scales-self", "swaps the operands if self has one element, and so multiplies self by alpha", swaps_with_alpha);
constexpr Quirk keeps_dividend_sign = quirk(
    "sign-of-dividend", "gives an integer remainder the sign of the dividend, where PyTorch gives it the divisor's");
constexpr Quirk infinite_quotient =
    quirk("infinite-quotient", "returns an infinity with the dividend's sign for any division by zero, even 0 / 0");

template <class T, class Function>
void map_two(const Call& call, DType common, Function function) {
  map_elements<T>(call.out(), function, operand_of(call, 0, common), operand_of(call, 1, common));
}

template <class Body>
void visit_number(DType dtype, Body&& body) {
  if (is_complex(dtype)) return body.template operator()<std::complex<double>>();
  visit_real(dtype, body);
}

/// out = first + factor * second.
void add_scaled(const Call& call, DType common, int first, int second, bool subtracts) {
  visit_number(common, [&]<class T>() {
    const auto alpha = wrapping(call.scalar("alpha").to<T>());
    const auto factor = subtracts ? -alpha : alpha;
    map_elements<T>(
        call.out(), [factor](T a, T b) { return static_cast<T>(wrapping(a) + factor * wrapping(b)); },
        operand_of(call, first, common), operand_of(call, second, common));
  });
}

void run_add(const Call& call, DType common) {
  const bool has_tensors = std::holds_alternative<Tensor>(call["other"]);
  const bool swaps = has_tensors && swaps_with_alpha(call) && call.follows(scales_wrong_operand);
  add_scaled(call, common, swaps ? 1 : 0, swaps ? 0 : 1, false);
}

void run_sub(const Call& call, DType common) { add_scaled(call, common, 0, 1, true); }

void run_rsub(const Call& call, DType common) { add_scaled(call, common, 1, 0, true); }

void run_mul(const Call& call, DType common) {
  visit_number(common, [&]<class T>() {
    map_two<T>(call, common, [](T a, T b) { return static_cast<T>(wrapping(a) * wrapping(b)); });
  });
}

/// For a function whose integer form needs a divisor other than zero.
template <class Function>
void map_division(const Call& call, DType common, Function function) {
  if (is_floating(common)) return visit_floating(common, [&]<class T>() { map_two<T>(call, common, function); });
  std::atomic<bool> met_zero = false;
  map_two<std::int64_t>(call, common, [&](std::int64_t a, std::int64_t b) {
    if (b == 0) met_zero.store(true, std::memory_order_relaxed);
    return b == 0 ? 0 : function(a, b);
  });
  require(!met_zero, "an integer is divided by zero");
}

void run_floor_divide(const Call& call, DType common) {
  map_division(call, common, [&call]<class T>(T a, T b) {
    const T quotient = floor_quotient(a, b);
    if constexpr (std::is_floating_point_v<T>) {
      const T infinity = std::copysign(std::numeric_limits<T>::infinity(), a);
      if (b == 0 && quotient != infinity && call.follows(infinite_quotient)) return infinity;
    }
    return quotient;
  });
}

void run_div(const Call& call, DType common) {
  if (call.has("rounding_mode")) {
    if (call.string("rounding_mode") == "floor") return run_floor_divide(call, common);
    require(call.string("rounding_mode") == "trunc", "rounding_mode is neither floor nor trunc");
    return map_division(call, common, [](auto a, auto b) { return truncated_quotient(a, b); });
  }
  if (is_complex(common)) return map_two<std::complex<double>>(call, common, std::divides{});
  visit_floating(common, [&]<class T>() { map_two<T>(call, DType::float64, std::divides{}); });
}

void run_remainder(const Call& call, DType common) {
  map_division(call, common, [&call]<class T>(T a, T b) {
    const T floored = floor_remainder(a, b);
    const T truncated = truncated_remainder(a, b);
    return std::is_integral_v<T> && floored != truncated && call.follows(keeps_dividend_sign) ? truncated : floored;
  });
}

/// The real kernel computes integers in double, and so makes no error of a zero divisor.
void run_fmod(const Call& call, DType common) {
  map_two<double>(call, common, [](double a, double b) { return std::fmod(a, b); });
}

void run_pow(const Call& call, DType common) {
  const auto* exponent = std::get_if<Scalar>(&call["exponent"]);
  if (!is_floating(common) || common == DType::float64) {
    return map_two<double>(call, common, [](double a, double b) { return std::pow(a, b); });
  }
  // Norms square, and GELU's tanh form cubes.
  const double power = exponent != nullptr ? exponent->to<double>() : 0;
  if (power == 2) return map_elements<float>(call.out(), [](float x) { return x * x; }, call.tensor(0));
  if (power == 3) return map_elements<float>(call.out(), [](float x) { return x * x * x; }, call.tensor(0));
  map_two<float>(call, common, [](float a, float b) { return std::pow(a, b); });
}

void run_atan2(const Call& call, DType common) {
  map_two<double>(call, common, [](double a, double b) { return std::atan2(a, b); });
}

void run_maximum(const Call& call, DType common) {
  visit_real(common, [&]<class T>() { map_two<T>(call, common, [](T a, T b) { return nan_max(a, b); }); });
}

void run_minimum(const Call& call, DType common) {
  visit_real(common, [&]<class T>() { map_two<T>(call, common, [](T a, T b) { return nan_min(a, b); }); });
}

Guard alpha_fits(const Signature& signature, bool takes_bool) {
  return guard("alpha suits the promoted dtype", [=](const Call& call) {
    const Scalar alpha = call.scalar("alpha");
    const DType common = common_dtype(call, signature);
    if (alpha.is_bool()) return takes_bool && common == DType::boolean;
    return (takes_bool && common == DType::boolean && alpha.is_int()) || can_cast(alpha.dtype(), common);
  });
}

Guard not_both_bool(const Signature& signature) {
  return guard("the promoted dtype is not bool",
               [signature](const Call& call) { return common_dtype(call, signature) != DType::boolean; });
}

bool has_complex_operand(const Call& call) {
  return is_complex(call.tensor("self").dtype) || is_complex(call.tensor("other").dtype);
}

bool has_rounding_mode(const Call& call) { return call.has("rounding_mode"); }

Guard complex_has_one_dtype() {
  return same_dtype({"self", "other", "out"}).when("an operand is complex", has_complex_operand);
}

Guard complex_does_not_broadcast(bool but_for_one_element) {
  const auto holds = [but_for_one_element](const Call& call) {
    const Tensor& self = call.tensor("self");
    const Tensor& other = call.tensor("other");
    return need_no_broadcast(self, other) || (but_for_one_element && (self.numel() == 1 || other.numel() == 1));
  };
  return guard("self and other have the same sizes", holds).when("an operand is complex", has_complex_operand);
}

Guard scalar_divisor_is_not_zero() {
  return guard("an integer is not divided by zero", [](const Call& call) {
    return !dtypes::intb.contains(common_dtype(call, tensor_and_number())) || call.real("other") != 0;
  });
}

std::vector<Pointwise> sums_and_products() {
  constexpr DTypeSet any_number = dtypes::realhbbf16 | dtypes::complexh;
  constexpr auto wheel = KernelLibrary::wheel;
  const Signature scalar = tensor_and_number();
  const Guard keeps_self_dtype = guard("other does not promote self's dtype", [scalar](const Call& call) {
    return common_dtype(call, scalar) == call.tensor("self").dtype;
  });
  const Guard bool_is_alone = dtype_in({"self", "other"}, dtypes::realhbf16).only(KernelLibrary::portable);
  return {
      {.name = "aten::add.out",
       .signature = two_tensors(),
       .run = run_add,
       .takes = any_number,
       .guards = {alpha_fits(two_tensors(), true), complex_has_one_dtype(),
                  complex_does_not_broadcast(true).only(wheel)},
       .quirks = {scales_wrong_operand.only(wheel)},
       .optimized = Optimized::broadcasts_and_single},
      {.name = "aten::add.Scalar_out",
       .signature = scalar,
       .run = run_add,
       .guards = {alpha_fits(scalar, true), keeps_self_dtype.only(wheel), out_has_common_dtype(scalar)}},
      {.name = "aten::sub.out",
       .signature = two_tensors(),
       .run = run_sub,
       .takes = any_number,
       .guards = {alpha_fits(two_tensors(), false), bool_is_alone, complex_has_one_dtype(),
                  complex_does_not_broadcast(false).only(wheel)},
       .optimized = Optimized::broadcasts_and_single},
      {.name = "aten::sub.Scalar_out",
       .signature = scalar,
       .run = run_sub,
       .takes = dtypes::realhbf16,
       .guards = {alpha_fits(scalar, false), out_has_common_dtype(scalar)}},
      {.name = "aten::rsub.Scalar_out",
       .signature = scalar,
       .run = run_rsub,
       .takes = dtypes::realhbf16,
       .guards = {alpha_fits(scalar, false), out_has_common_dtype(scalar)}},
      {.name = "aten::mul.out",
       .signature = two_tensors(),
       .run = run_mul,
       .takes = any_number,
       .guards = {complex_has_one_dtype()},
       .optimized = Optimized::broadcasts_and_single},
      {.name = "aten::mul.Scalar_out", .signature = scalar, .run = run_mul, .guards = {out_has_common_dtype(scalar)}},
  };
}

std::vector<Pointwise> quotients() {
  const Signature tensors = two_tensors();
  const Signature scalar = tensor_and_number();
  const Guard is_known_mode =
      guard("rounding_mode is floor or trunc", [](const Call& call) {
        return call.string("rounding_mode") == "floor" || call.string("rounding_mode") == "trunc";
      }).when("it is given", has_rounding_mode);
  const Guard is_real = dtype_in({"self", "other"}, dtypes::realhbbf16).until({1, 1});
  const Guard complex_stays_in_bounds = guard("self and other have the same sizes", [](const Call& call) {
    if (!need_no_broadcast(call.tensor(0), call.tensor(1))) {
      out_of_bounds("it divides complex tensors without broadcasting");
    }
    return true;
  });
  return {
      {.name = "aten::div.out",
       .signature = tensors,
       .result = ResultType::floating,
       .run = run_div,
       .takes = dtypes::realhbbf16 | dtypes::complex,
       .guards = {is_real.only(KernelLibrary::wheel).aborting(), is_real.only(KernelLibrary::portable),
                  complex_stays_in_bounds.when("an operand is complex", has_complex_operand)},
       .optimized = Optimized::broadcasts_and_single},
      {.name = "aten::div.Scalar_out", .signature = scalar, .result = ResultType::floating, .run = run_div},
      {.name = "aten::div.out_mode",
       .signature = tensors,
       .result = ResultType::floating,
       .run = run_div,
       .guards = {is_known_mode, not_both_bool(tensors).when("rounding_mode is given", has_rounding_mode)},
       .quirks = {infinite_quotient.until({1, 5})}},
      {.name = "aten::div.Scalar_mode_out",
       .signature = scalar,
       .result = ResultType::floating,
       .run = run_div,
       .guards = {is_known_mode, scalar_divisor_is_not_zero().when("rounding_mode is given", has_rounding_mode)},
       .quirks = {infinite_quotient.until({1, 5})}},
      {.name = "aten::floor_divide.out",
       .signature = tensors,
       .run = run_floor_divide,
       .guards = {not_both_bool(tensors)},
       .quirks = {infinite_quotient.until({1, 5})}},
      {.name = "aten::remainder.Tensor_out",
       .signature = tensors,
       .run = run_remainder,
       .guards = {not_both_bool(tensors)},
       .quirks = {keeps_dividend_sign}},
      {.name = "aten::remainder.Scalar_out",
       .signature = scalar,
       .run = run_remainder,
       .guards = {not_both_bool(scalar), scalar_divisor_is_not_zero()},
       .quirks = {keeps_dividend_sign}},
      {.name = "aten::fmod.Tensor_out", .signature = tensors, .run = run_fmod, .guards = {not_both_bool(tensors)}},
      {.name = "aten::fmod.Scalar_out",
       .signature = scalar,
       .run = run_fmod,
       .guards = {not_both_bool(scalar), scalar_divisor_is_not_zero()}},
  };
}

Pointwise power(std::string name, const Signature& signature) {
  return {.name = std::move(name), .signature = signature, .run = run_pow, .guards = {not_both_bool(signature)}};
}

}  // namespace

Kernels arithmetic_kernels() {
  std::vector<Pointwise> ops{
      power("aten::pow.Tensor_Tensor_out", {{"self", "exponent"}}),
      power("aten::pow.Tensor_Scalar_out", {{"self"}, {"exponent"}}),
      power("aten::pow.Scalar_out", {{"exponent"}, {"self"}}),
      {.name = "aten::atan2.out", .signature = two_tensors(), .result = ResultType::floating, .run = run_atan2},
      {.name = "aten::maximum.out", .signature = two_tensors(), .run = run_maximum},
      {.name = "aten::minimum.out", .signature = two_tensors(), .run = run_minimum},
  };
  ops.append_range(sums_and_products());
  ops.append_range(quotients());
  return make_kernels(std::move(ops));
}

}  // namespace dimscope
