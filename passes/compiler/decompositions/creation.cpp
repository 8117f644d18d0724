#include <array>

#include "model/base/since.hpp"
#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

/// 0 or 1 for zeros and ones, as a number of the dtype's own kind only where that is bool.
Operand fill_value(const Call& call, DType dtype) {
  if (call.has("fill_value")) return call["fill_value"];
  const bool is_one = call.is("ones");
  return dtype == DType::boolean ? Operand(is_one) : Operand(is_one ? 1 : 0);
}

Tensor filled(const Call& call) {
  const DType dtype = call.dtype_or(call.is("new_") ? call.self().dtype() : DType::float32);
  return call.make("full", {call["size"], fill_value(call, dtype)}, {{"dtype", dtype}});
}

Tensor filled_like(const Call& call) {
  const Operand value = fill_value(call, call.dtype_or(call.self().dtype()));
  const MemoryFormat format = call.memory_format().value_or(MemoryFormat::preserve);
  return call.self().op("full_like", {value}, {{"dtype", call["dtype"]}, {"memory_format", format}});
}

Tensor new_empty(const Call& call) {
  return call.make("empty.memory_format", {call["size"]}, {{"dtype", call.dtype_or(call.self().dtype())}});
}

Tensor empty_like(const Call& call) {
  if (call.release() >= since::empty_like_is_not_decomposed) return call.keep();
  const TensorVal& model = call.self().val();
  const DType dtype = call.dtype_or(model.dtype);
  if (call.memory_format().value_or(MemoryFormat::preserve) == MemoryFormat::preserve) {
    fail("this release lowers empty_like to empty_permuted, which is not Core ATen");
  }
  return call.make("empty.memory_format", {model.sizes}, {{"dtype", dtype}, {"memory_format", call.memory_format()}});
}

Tensor arange(const Call& call) {
  return call.make("arange.start_step", {call.has("start") ? call["start"] : Operand(0), call["end"]},
                   {{"dtype", call["dtype"]}});
}

Tensor eye(const Call& call) {
  const std::int64_t rows = call.integer("n");
  const std::int64_t columns = call.has("m") ? call.integer("m") : rows;
  const std::int64_t longest = std::max(rows, columns);
  const DType index = longest <= 256 ? DType::uint8 : longest <= 32768 ? DType::int16 : DType::int32;
  const Tensor row_numbers = call.arange(0, rows, index);
  const Tensor column_numbers = call.arange(0, columns, index);
  return row_numbers.unsqueeze(-1).op("eq.Tensor", {column_numbers}).to(call.dtype_or(DType::float32));
}

/// The first half counts up from the start and the second down from the end, so that both ends are exact.
Tensor linspace(const Call& call) {
  const std::int64_t steps = call.integer("steps");
  const DType dtype = call.dtype_or(DType::float32);
  if (steps <= 1) return call.make("full", {Dims{steps}, call["start"]}, {{"dtype", dtype}});
  const DType computed = dtype == DType::float64 ? dtype : DType::float32;
  const double step = (call.real("end") - call.real("start")) / static_cast<double>(steps - 1);
  const Tensor positions = call.arange(0, steps);
  const Tensor is_early = positions.op("lt.Scalar", {static_cast<double>(steps) / 2});
  const Tensor rising = positions.to(computed) * step + call["start"];
  const Tensor falling = subtract_from(call["end"], subtract_from(steps - 1, positions).to(computed) * step);
  return where(is_early, rising, falling).to(dtype);
}

Tensor fill(const Call& call) {
  if (call.is(".Tensor")) return call.self().op("copy", {call["value"]});
  return call.self().op("full_like", {call["value"]});
}

Tensor to(const Call& call) {
  const Tensor x = call.self();
  const DType dtype = call.has("other") ? call.tensor("other").dtype() : call.dtype_or(x.dtype());
  const MemoryFormat format = call.memory_format().value_or(MemoryFormat::preserve);
  const bool keeps_layout = format == MemoryFormat::preserve || format == x.suggested_format();
  if (dtype == x.dtype() && keeps_layout && !call.flag("copy")) return x;
  return x.op("_to_copy", {}, {{"dtype", dtype}, {"memory_format", call.memory_format()}});
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"arange arange.start", arange},
    {"empty_like", empty_like},
    {"eye eye.m", eye},
    {"fill.Scalar fill.Tensor", fill},
    {"lift_fresh_copy", [](const Call& call) { return call.self().op("clone"); }},
    {"linspace", linspace},
    {"new_empty", new_empty},
    {"to.device to.dtype to.dtype_layout to.other type_as", to},
    {"zero zeros_like ones_like", filled_like},
    {"zeros ones new_zeros new_ones new_full", filled},
});

}  // namespace

Decompositions creation_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
