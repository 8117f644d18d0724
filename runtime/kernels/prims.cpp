#include <algorithm>
#include <cmath>
#include <functional>

#include "runtime/kernels/division.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/tensor/relabelling.hpp"

// Arithmetic on sizes and other numbers, and the two operators that the emitter adds for views and loops.

namespace dimscope {
namespace {

using Compute = std::function<Scalar(const Call&)>;

constexpr Quirk keeps_dividend_sign =
    quirk("sign-of-dividend", "gives a remainder the sign of the dividend, where Python gives it the divisor's");
constexpr Quirk truncates = quirk("truncates", "rounds a negative quotient up, where Python rounds it down");

bool has_double(const Call& call) { return call.scalar(0).is_double() || call.scalar(1).is_double(); }

/// On two floats, or else two integers.
template <class Function>
Compute binary(Function function) {
  return [function](const Call& call) -> Scalar {
    if (has_double(call)) return function(call.real(0), call.real(1));
    return function(call.integer(0), call.integer(1));
  };
}

/// The same, but an integer result wraps around.
template <class Function>
Compute arithmetic(Function function) {
  return [function](const Call& call) -> Scalar {
    if (has_double(call)) return function(call.real(0), call.real(1));
    return static_cast<std::int64_t>(function(call.scalar(0).to<std::uint64_t>(), call.scalar(1).to<std::uint64_t>()));
  };
}

/// A division, where the real kernel may give `as_in_c` for integers in place of what Python gives.
template <class Python, class C>
Compute division(Python as_in_python, C as_in_c, const Quirk& difference) {
  return [=](const Call& call) -> Scalar {
    if (has_double(call)) return as_in_python(call.real(0), call.real(1));
    if (call.integer(1) == 0) abort_process("an integer is divided by zero");
    const std::int64_t right = as_in_python(call.integer(0), call.integer(1));
    const std::int64_t other = as_in_c(call.integer(0), call.integer(1));
    return right != other && call.follows(difference) ? other : right;
  };
}

Compute to_integer(double (*round)(double)) {
  return [round](const Call& call) {
    return call.scalar(0).is_double() ? Scalar(convert_number<std::int64_t>(round(call.real(0)))) : call.integer(0);
  };
}

Scalar negate(const Call& call) {
  if (call.scalar(0).is_double()) return -call.real(0);
  return static_cast<std::int64_t>(-call.scalar(0).to<std::uint64_t>());
}

Guard numbers_are(std::string_view kinds, DTypeSet allowed) {
  const auto holds = [allowed](const Call& call) {
    return std::ranges::all_of(call.args, [&](const Arg& arg) {
      const auto* number = std::get_if<Scalar>(&arg);
      return number != nullptr && allowed.contains(number->dtype());
    });
  };
  return guard(fmt::format("every operand is {}", kinds), holds).with_code(ErrorCode::invalid_type);
}

Kernel prim(std::string_view name, Compute compute, std::vector<Guard> guards = {}, std::vector<Quirk> quirks = {}) {
  return {.name = fmt::format("executorch_prim::{}", name),
          .compute_scalar = std::move(compute),
          .guards = std::move(guards),
          .quirks = std::move(quirks)};
}

Kernels number_kernels() {
  const Guard ints = numbers_are("an int", {DType::int64});
  const Guard floats = numbers_are("a float", {DType::float64});
  const Guard numbers = numbers_are("an int or a float", {DType::int64, DType::float64});
  const Guard comparable = guard("both operands are bools, or neither is", [](const Call& call) {
                             return call.scalar(0).is_bool() == call.scalar(1).is_bool();
                           }).with_code(ErrorCode::invalid_type);
  const Guard first_is_bool = guard("the condition is a bool", [](const Call& call) {
                                return call.scalar(0).is_bool();
                              }).with_code(ErrorCode::invalid_type);
  const Compute floordiv =
      division([](auto a, auto b) { return floor_quotient(a, b); }, truncated_quotient<std::int64_t>, truncates);
  const Compute mod = division([](auto a, auto b) { return floor_remainder(a, b); }, truncated_remainder<std::int64_t>,
                               keeps_dividend_sign);
  return {
      prim("add.Scalar", arithmetic(std::plus{}), {numbers}),
      prim("sub.Scalar", arithmetic(std::minus{}), {numbers}),
      prim("mul.Scalar", arithmetic(std::multiplies{}), {numbers}),
      prim("truediv.Scalar", [](const Call& call) { return call.real(0) / call.real(1); }, {numbers}),
      prim("floordiv.Scalar", floordiv, {numbers}),
      prim("floordiv.int", floordiv, {ints.aborting()}, {truncates}),
      prim("mod.Scalar", mod, {ints}, {keeps_dividend_sign}),
      prim("mod.int", mod, {ints.aborting()}, {keeps_dividend_sign}),
      prim("neg.Scalar", negate, {numbers}),
      prim("ceil.Scalar", to_integer(std::ceil), {floats}),
      prim("round.Scalar", to_integer(std::nearbyint), {floats}),
      prim("trunc.Scalar", to_integer(std::trunc), {floats}),
      prim("eq.Scalar", binary(std::equal_to{}), {comparable}),
      prim("ge.Scalar", binary(std::greater_equal{}), {comparable}),
      prim("gt.Scalar", binary(std::greater{}), {comparable}),
      prim("le.Scalar", binary(std::less_equal{}), {comparable}),
      prim("lt.Scalar", binary(std::less{}), {comparable}),
      prim("sym_max.Scalar", binary(std::ranges::max), {ints}),
      prim("sym_min.Scalar", binary(std::ranges::min), {ints}),
      prim("sym_float.Scalar", [](const Call& call) { return call.real(0); }, {numbers.until({1, 3})}),
      prim("sym_int.Scalar", to_integer(std::trunc)),
      prim("sym_not.Scalar", [](const Call& call) { return !call.boolean(0); }, {first_is_bool}),
      prim("sym_ite.Scalar", [](const Call& call) { return call.scalar(call.boolean(0) ? 1 : 2); }, {first_is_bool}),
  };
}

Shapes infer_view(const Call& call) {
  return {{call.tensor("self").dtype, resolve_view_sizes(call.ints("size"), call.tensor("self").numel())}};
}

Shapes infer_copy_index(const Call& call) {
  const Tensor& to = call.tensor("to");
  const Tensor& from = call.tensor("from");
  const std::int64_t index = call.integer("index");
  require(index >= 0 && index < INT32_MAX, "index {} is out of range", index);
  require(to.rank() == from.rank() + 1 && std::equal(from.sizes.begin(), from.sizes.end(), to.sizes.begin() + 1),
          "from does not have the sizes of a row of to");
  Shape shape = shape_of(to);
  shape.sizes[0] = index + 1;
  return {shape};
}

void run_copy_index(const Call& call) {
  copy_elements(call.tensor("from"), call.tensor("to").selected(0, call.integer("index")));
}

}  // namespace

Kernels prim_kernels() {
  const Guard dim_is_positive = guard("dim is not negative", [](const Call& call) { return call.integer("dim") >= 0; });
  Kernels kernels{
      {.name = "aten::sym_size.int",
       .compute_scalar = [](const Call& call) { return call.tensor("self").size(call.integer("dim")); },
       .guards = {dim_is_positive.aborting()}},
      {.name = "aten::sym_numel", .compute_scalar = [](const Call& call) { return call.tensor("self").numel(); }},
      {.name = "aten::_local_scalar_dense",
       .compute_scalar = [](const Call& call) { return first_element(call.tensor("self")); },
       .guards = {dtype_in({"self"}, dtypes::realb)}},
      // The interpreter points the result at self's bytes, and judges that as it does a static view.
      {.name = "executorch_prim::et_view.default",
       .infer = infer_view,
       .view = [](const Call& call) { return call.tensor("self").reshaped(infer_view(call)[0].sizes); }},
      {.name = "executorch_prim::et_copy_index.tensor",
       .infer = infer_copy_index,
       .run = run_copy_index,
       .assumes = {as_if_contiguous({"to", "from"})}},
  };
  kernels.append_range(number_kernels());
  return kernels;
}

}  // namespace dimscope
