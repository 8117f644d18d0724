#include <bit>
#include <cstdint>

#include "runtime/backends/tosa/operators.hpp"
#include "runtime/kernels/pointwise.hpp"

namespace dimscope::tosa {
namespace {

using Integer = std::int64_t;

/// TOSA broadcasts only along dims that are there, and promotes no dtype.
void require_alike(const Tensor& a, const Tensor& b) {
  require(a.rank() == b.rank(), "{} and {} have different ranks", format_sizes(a.sizes), format_sizes(b.sizes));
  require(is_floating(a.dtype) == is_floating(b.dtype), "it mixes {} and {}", name_of(a.dtype), name_of(b.dtype));
}

Tensors unary(std::string_view name, const Call& call) { return {aten(name, {call.tensor(0)})}; }

Tensors binary(std::string_view name, const Call& call, Arg alpha = {}) {
  require_alike(call.tensor(0), call.tensor(1));
  std::vector<Arg> args = {call.tensor(0), call.tensor(1)};
  if (alpha.index() != 0) args.push_back(std::move(alpha));
  return {aten(name, std::move(args))};
}

template <class Function>
Tensors on_integers(const Call& call, DType dtype, Function function) {
  require_alike(call.tensor(0), call.tensor(1));
  const Tensor out = empty_tensor(dtype, broadcast_sizes(call.tensor(0).sizes, call.tensor(1).sizes));
  map_elements<Integer>(out, function, call.tensor(0), call.tensor(1));
  return {out};
}

int bits_of(const Call& call) { return static_cast<int>(8 * element_size(call.tensor(0).dtype)); }

constexpr Integer shift_mask = 31;

Tensors multiply(const Call& call) {
  if (is_floating(call.tensor(0).dtype)) return binary("mul.Tensor", call);
  const auto shift = number_of(call, "shift").to<Integer>();
  require(shift >= 0 && shift < 64, "the shift is {}", shift);
  return on_integers(call, DType::int32, [shift](Integer a, Integer b) {
    return shift == 0 ? static_cast<Integer>(wrapping(a) * wrapping(b)) : apply_scale(a, b, shift);
  });
}

Tensors divide(const Call& call) { return binary("div.Tensor_mode", call, std::string("trunc")); }

Tensors arithmetic_right_shift(const Call& call) {
  const bool rounds = call.has("round") && call.boolean("round");
  return on_integers(call, call.tensor(0).dtype, [rounds](Integer value, Integer by) {
    by &= shift_mask;
    return (value >> by) + (rounds && by > 0 ? (value >> (by - 1)) & 1 : 0);
  });
}

Tensors logical_right_shift(const Call& call) {
  const Integer own_bits = (Integer{1} << std::min(bits_of(call), 32)) - 1;
  return on_integers(call, call.tensor(0).dtype,
                     [own_bits](Integer value, Integer by) { return (value & own_bits) >> (by & shift_mask); });
}

Tensors logical_left_shift(const Call& call) {
  return on_integers(call, call.tensor(0).dtype, [](Integer value, Integer by) { return value << (by & shift_mask); });
}

Tensors count_leading_zeros(const Call& call) {
  const Tensor out = empty_tensor(DType::int32, call.tensor(0).sizes);
  map_elements<Integer>(
      out, [](Integer value) -> Integer { return std::countl_zero(static_cast<std::uint32_t>(value)); },
      call.tensor(0));
  return {out};
}

Tensors negate(const Call& call) {
  const Tensor& input = call.tensor(0);
  if (is_floating(input.dtype)) return unary("neg", call);
  const Integer points = number_of(call, "input_zp").to<Integer>() + number_of(call, "output_zp").to<Integer>();
  const Tensor negated = aten("neg", {contiguous(input, DType::int64)});
  return {saturated(aten("add.Scalar", {negated, Scalar(points), Scalar(1)}), input.dtype)};
}

Tensors clamp(const Call& call) {
  const Scalar lowest = call.scalar("min_val");
  const Scalar highest = call.scalar("max_val");
  require(lowest.to<double>() <= highest.to<double>(), "its lower bound is above its upper");
  const DType dtype = call.tensor(0).dtype;
  const auto bound = [&](Scalar value) { return is_floating(dtype) ? value : Scalar(value.to<Integer>()); };
  return {aten("clamp", {call.tensor(0), bound(lowest), bound(highest)})};
}

Tensors select(const Call& call) {
  require_alike(call.tensor(1), call.tensor(2));
  require(call.tensor(0).rank() == call.tensor(1).rank(), "the condition has another rank than the values");
  return {aten("where.self", {call.tensor(0), call.tensor(1), call.tensor(2)})};
}

/// A float goes to the nearest integer, where PyTorch cuts it short.
Tensors cast(const Call& call) {
  const Tensor& input = call.tensor(0);
  const DType dtype = call.dtype("dtype");
  if (!is_floating(input.dtype) || !is_integer(dtype)) return {contiguous(input, dtype)};
  return {saturated(aten("round", {contiguous(input, DType::float64)}), dtype)};
}

Tensors reduce(std::string_view name, const Call& call) {
  const Tensor& input = call.tensor(0);
  const Integer axis = call.integer("axis");
  const bool takes_list = name != "prod.dim_int";
  return {contiguous(aten(name, {input, takes_list ? Arg(Dims{axis}) : Arg(Scalar(axis)), Scalar(true)}), input.dtype)};
}

Tensors arg_max(const Call& call) {
  return {contiguous(aten("argmax", {call.tensor(0), call.scalar("axis"), Scalar(false)}), DType::int32)};
}

}  // namespace

std::vector<NamedOperator> elementwise_operators() {
  using C = const Call&;
  return {
      {"ABS", [](C call) { return unary("abs", call); }},
      {"BITWISE_NOT", [](C call) { return unary("bitwise_not", call); }},
      {"CEIL", [](C call) { return unary("ceil", call); }},
      {"COS", [](C call) { return unary("cos", call); }},
      {"ERF", [](C call) { return unary("erf", call); }},
      {"EXP", [](C call) { return unary("exp", call); }},
      {"FLOOR", [](C call) { return unary("floor", call); }},
      {"LOG", [](C call) { return unary("log", call); }},
      {"LOGICAL_NOT", [](C call) { return unary("logical_not", call); }},
      {"RECIPROCAL", [](C call) { return unary("reciprocal", call); }},
      {"RSQRT", [](C call) { return unary("rsqrt", call); }},
      {"SIGMOID", [](C call) { return unary("sigmoid", call); }},
      {"SIN", [](C call) { return unary("sin", call); }},
      {"TANH", [](C call) { return unary("tanh", call); }},
      {"ADD", [](C call) { return binary("add.Tensor", call, Scalar(1)); }},
      {"SUB", [](C call) { return binary("sub.Tensor", call, Scalar(1)); }},
      {"BITWISE_AND", [](C call) { return binary("bitwise_and.Tensor", call); }},
      {"BITWISE_OR", [](C call) { return binary("bitwise_or.Tensor", call); }},
      {"BITWISE_XOR", [](C call) { return binary("bitwise_xor.Tensor", call); }},
      {"EQUAL", [](C call) { return binary("eq.Tensor", call); }},
      {"GREATER", [](C call) { return binary("gt.Tensor", call); }},
      {"GREATER_EQUAL", [](C call) { return binary("ge.Tensor", call); }},
      {"LOGICAL_AND", [](C call) { return binary("logical_and", call); }},
      {"LOGICAL_OR", [](C call) { return binary("logical_or", call); }},
      {"LOGICAL_XOR", [](C call) { return binary("logical_xor", call); }},
      {"MAXIMUM", [](C call) { return binary("maximum", call); }},
      {"MINIMUM", [](C call) { return binary("minimum", call); }},
      {"POW", [](C call) { return binary("pow.Tensor_Tensor", call); }},
      {"REDUCE_ALL", [](C call) { return reduce("amin", call); }},
      {"REDUCE_ANY", [](C call) { return reduce("amax", call); }},
      {"REDUCE_MAX", [](C call) { return reduce("amax", call); }},
      {"REDUCE_MIN", [](C call) { return reduce("amin", call); }},
      {"REDUCE_PRODUCT", [](C call) { return reduce("prod.dim_int", call); }},
      {"REDUCE_SUM", [](C call) { return reduce("sum.dim_IntList", call); }},
      {"ARGMAX", arg_max},
      {"ARITHMETIC_RIGHT_SHIFT", arithmetic_right_shift},
      {"CAST", cast},
      {"CLAMP", clamp},
      {"CLZ", count_leading_zeros},
      {"INTDIV", divide},
      {"LOGICAL_LEFT_SHIFT", logical_left_shift},
      {"LOGICAL_RIGHT_SHIFT", logical_right_shift},
      {"MUL", multiply},
      {"NEGATE", negate},
      {"SELECT", select},
  };
}

}  // namespace dimscope::tosa
