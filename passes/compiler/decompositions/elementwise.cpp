#include <algorithm>
#include <array>
#include <limits>

#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

/// An operator that is another under a second name.
template <std::size_t Size>
struct Name {
  char text[Size]{};
  constexpr Name(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
};

template <Name Other>
Tensor same_as(const Call& call) {
  return call.forward_to(Other.text);
}

/// Likewise, where the two have the same Tensor and Scalar overloads.
template <Name Other>
Tensor overload_of(const Call& call) {
  return call.forward_to(fmt::format("{}.{}", Other.text, call.is(".Tensor") ? "Tensor" : "Scalar"));
}

Tensor clamp_one_side(const Call& call) {
  return call.self().op(call.is(".Tensor") ? "clamp.Tensor" : "clamp", {call["min"], call["max"]});
}

Tensor rsub(const Call& call) { return call.make("sub.Tensor", {call["other"], call.self(), call["alpha"]}); }

Tensor floor_divide(const Call& call) { return call.becomes("div.Tensor_mode", {call.self(), call["other"], "floor"}); }

Tensor where_with_numbers(const Call& call) { return where(call.self(), call["self"], call["other"]); }

Tensor masked_fill(const Call& call) {
  const Tensor x = call.self();
  Operand value = call["value"];
  if (call.is(".Tensor")) {
    value = call.tensor("value").to(x.dtype());
  } else if (is_floating(x.dtype())) {
    value = call.real("value");
  } else if (x.dtype() == DType::boolean) {
    value = call.real("value") != 0;
  } else if (call["value"].get<std::int64_t>() == nullptr) {
    value = static_cast<std::int64_t>(std::clamp(call.real("value"), -9e18, 9e18));
  }
  return where(call.tensor("mask"), value, x).contiguous();
}

Tensor add_product_or_quotient(const Call& call) {
  const Tensor x = call.self().widened();
  const Tensor first = call.tensor("tensor1").widened();
  const Tensor second = call.tensor("tensor2").widened();
  const Tensor scaled = first * call["value"];
  return (x + (call.is("addcmul") ? scaled * second : scaled / second)).to(call.self().dtype());
}

/// Interpolates from the nearer end, for accuracy.
Tensor lerp(const Call& call) {
  const Tensor start = call.self().widened();
  const Tensor end = call.tensor("end").widened();
  const Tensor weight = call.is(".Tensor") ? call.tensor("weight").widened()
                                           : call.make("full", {Dims{}, call["weight"]}, {{"dtype", start.dtype()}});
  const Tensor nearer_end = weight.op("abs").op("ge.Scalar", {0.5});
  const Tensor coefficient = where(nearer_end, weight - 1, weight);
  const Tensor base = where(nearer_end, end, start);
  return (coefficient * (end - start) + base).to(call.self().dtype());
}

double largest_finite(DType dtype) {
  if (dtype == DType::float16) return 65504;
  if (dtype == DType::bfloat16) return bfloat16_to_float(0x7f7f);
  return dtype == DType::float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

Tensor nan_to_num(const Call& call) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Tensor x = call.self();
  if (!is_floating(x.dtype())) return x.op("clone");
  const auto given_or = [&](std::string_view name, double fallback) {
    return call.has(name) ? call.real(name) : fallback;
  };
  Tensor result = where(x.op("isnan"), given_or("nan", 0), x);
  result = where(x.op("eq.Scalar", {-infinity}), given_or("neginf", -largest_finite(x.dtype())), result);
  return where(x.op("eq.Scalar", {infinity}), given_or("posinf", largest_finite(x.dtype())), result);
}

Tensor triangle(const Call& call) {
  const Tensor x = call.self();
  const Tensor columns = call.arange(0, x.size(-1)).unsqueeze(-2);
  const Tensor offsets = columns - call.arange(0, x.size(-2)).unsqueeze(-1);
  const Tensor kept = offsets.op(call.is("tril") ? "le.Scalar" : "ge.Scalar", {call["diagonal"]});
  return (x.dtype() == DType::boolean ? kept.op("logical_and", {x}) : where(kept, x, 0)).contiguous();
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"__and__.Scalar __and__.Tensor", overload_of<"bitwise_and">},
    {"__or__.Scalar __or__.Tensor", overload_of<"bitwise_or">},
    {"__xor__.Scalar __xor__.Tensor", overload_of<"bitwise_xor">},
    {"absolute", same_as<"abs">},
    {"addcdiv addcmul", add_product_or_quotient},
    {"clamp_max clamp_max.Tensor clamp_min clamp_min.Tensor clip clip.Tensor", clamp_one_side},
    {"divide.Scalar divide.Tensor true_divide.Scalar true_divide.Tensor", overload_of<"div">},
    {"floor_divide floor_divide.Scalar", floor_divide},
    {"greater.Scalar greater.Tensor", overload_of<"gt">},
    {"greater_equal.Scalar greater_equal.Tensor", overload_of<"ge">},
    {"lerp.Scalar lerp.Tensor", lerp},
    {"less.Scalar less.Tensor", overload_of<"lt">},
    {"less_equal.Scalar less_equal.Tensor", overload_of<"le">},
    {"masked_fill.Scalar masked_fill.Tensor", masked_fill},
    {"max.other", same_as<"maximum">},
    {"min.other", same_as<"minimum">},
    {"multiply.Scalar multiply.Tensor", overload_of<"mul">},
    {"nan_to_num", nan_to_num},
    {"negative", same_as<"neg">},
    {"not_equal.Scalar not_equal.Tensor", overload_of<"ne">},
    {"rsub.Scalar rsub.Tensor", rsub},
    {"square", [](const Call& call) { return call.self().op("pow.Tensor_Scalar", {2}); }},
    {"subtract.Scalar subtract.Tensor", overload_of<"sub">},
    {"tril triu", triangle},
    {"where.Scalar where.ScalarOther where.ScalarSelf", where_with_numbers},
});

}  // namespace

Decompositions elementwise_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
