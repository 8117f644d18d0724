#include <functional>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/pointwise.hpp"

namespace dimscope {
namespace {

using Body = std::function<void(const Call&, DType)>;

template <class Compare>
void run_comparison(const Call& call, DType common) {
  const Tensor self = operand_of(call, 0, common);
  const Tensor other = operand_of(call, 1, common);
  // Tensors of two dtypes compare in float32, even if one is float64.
  const bool are_mixed = std::holds_alternative<Tensor>(call["other"]) && self.dtype != other.dtype;
  const DType compute = are_mixed && is_floating(common) ? DType::float32 : common;
  visit_real(compute, [&]<class T>() { map_elements<T>(call.out(), Compare{}, self, other); });
}

bool broadcasts_self_on_fast_path(const Call& call) {
  return call.tensor("self").numel() < call.tensor("other").numel() && takes_fast_path(call, false);
}

/// Only bool operands take that path, which needs them to have out's dtype.
constexpr Quirk swaps_operands =
    quirk("swaps-operands", "computes other <= self where a bool self broadcasts along one dim",
          broadcasts_self_on_fast_path);

void run_less_equal(const Call& call, DType common) {
  const bool has_tensors = std::holds_alternative<Tensor>(call["other"]);
  if (has_tensors && broadcasts_self_on_fast_path(call) && call.follows(swaps_operands)) {
    return run_comparison<std::greater_equal<>>(call, common);
  }
  run_comparison<std::less_equal<>>(call, common);
}

template <class Combine>
void run_logical(const Call& call, DType common) {
  visit_floating(common, [&]<class T>() {
    map_elements<T>(call.out(), [](T a, T b) { return Combine{}(a != 0, b != 0); }, call.tensor(0), call.tensor(1));
  });
}

template <class Combine>
void run_bitwise(const Call& call, DType common) {
  map_elements<std::int64_t>(call.out(), Combine{}, operand_of(call, 0, common), operand_of(call, 1, common));
}

// A count that is negative or too large shifts every bit out.
struct ShiftLeft {
  std::int64_t operator()(std::int64_t value, std::int64_t count) const {
    return wrapping(count) < 64 ? static_cast<std::int64_t>(wrapping(value) << count) : 0;
  }
};

struct ShiftRight {
  std::int64_t operator()(std::int64_t value, std::int64_t count) const {
    return value >> (wrapping(count) < 64 ? count : 63);
  }
};

void add_comparison(std::vector<Pointwise>& ops, std::string_view name, const Body& run) {
  ops.push_back({fmt::format("aten::{}.Tensor_out", name), two_tensors(), ResultType::boolean, run});
  ops.push_back({fmt::format("aten::{}.Scalar_out", name), tensor_and_number(), ResultType::boolean, run});
}

void add_bitwise(std::vector<Pointwise>& ops, std::string_view name, std::string_view scalar_overload,
                 const Body& run) {
  const Guard is_whole =
      guard("other is not a float", [](const Call& call) { return !call.scalar("other").is_double(); });
  ops.push_back(
      {fmt::format("aten::bitwise_{}.Tensor_out", name), two_tensors(), ResultType::common, run, dtypes::intb});
  ops.push_back({fmt::format("aten::bitwise_{}.{}", name, scalar_overload),
                 tensor_and_number(),
                 ResultType::common,
                 run,
                 dtypes::intb,
                 {is_whole}});
}

}  // namespace

Kernels comparison_kernels() {
  std::vector<Pointwise> ops{
      {"aten::logical_and.out", two_tensors(), ResultType::boolean, run_logical<std::logical_and<>>},
      {"aten::logical_or.out", two_tensors(), ResultType::boolean, run_logical<std::logical_or<>>},
      {"aten::logical_xor.out", two_tensors(), ResultType::boolean, run_logical<std::not_equal_to<>>},
      {"aten::le.Scalar_out", tensor_and_number(), ResultType::boolean, run_less_equal},
      {.name = "aten::le.Tensor_out",
       .signature = two_tensors(),
       .result = ResultType::boolean,
       .run = run_less_equal,
       .quirks = {swaps_operands.only(KernelLibrary::wheel)},
       .optimized = Pointwise::Optimized::broadcasts},
  };
  add_comparison(ops, "eq", run_comparison<std::equal_to<>>);
  add_comparison(ops, "ne", run_comparison<std::not_equal_to<>>);
  add_comparison(ops, "ge", run_comparison<std::greater_equal<>>);
  add_comparison(ops, "gt", run_comparison<std::greater<>>);
  add_comparison(ops, "lt", run_comparison<std::less<>>);
  add_bitwise(ops, "and", "Scalar_out", run_bitwise<std::bit_and<>>);
  add_bitwise(ops, "or", "Scalar_out", run_bitwise<std::bit_or<>>);
  add_bitwise(ops, "xor", "Scalar_out", run_bitwise<std::bit_xor<>>);
  add_bitwise(ops, "left_shift", "Tensor_Scalar_out", run_bitwise<ShiftLeft>);
  add_bitwise(ops, "right_shift", "Tensor_Scalar_out", run_bitwise<ShiftRight>);
  return make_kernels(std::move(ops));
}

}  // namespace dimscope
