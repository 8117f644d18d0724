#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/interpreter/machine.hpp"
#include "runtime/interpreter/memory_faults.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {
namespace {

std::string to_string(Scalar number) {
  if (number.is_bool()) return number.to<bool>() ? "True" : "False";
  return number.is_int() ? fmt::to_string(number.to<std::int64_t>()) : fmt::format("{:#}", number.to<double>());
}

bool is_traced_value(Scalar given, Scalar traced) {
  if (!given.is_double() || !traced.is_double()) return given == traced;
  const auto [a, b] = std::pair(given.to<double>(), traced.to<double>());
  return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-4 + 1e-5 * std::abs(b);
}

void check_number(const Tensor& given, Scalar traced) {
  if (given.rank() != 0) refuse(fmt::format("expected the number {}, and was given a tensor", to_string(traced)));
  const Scalar number = first_element(given);
  if (is_traced_value(number, traced)) return;
  refuse(fmt::format("a number must be the one that was traced: expected {}, given {}", to_string(traced),
                     to_string(number)));
}

Operand given_operand(const Tensor& given) {
  return {.name = "given", .dtype = given.dtype, .sizes = given.sizes, .dim_order = given.dim_order};
}

std::vector<Operand> side_by_side(const Method& method, ValueIndex input, const Tensor& given) {
  if (method.tensor(input) == nullptr) return {};
  Operand expected = operand_for(method, input);
  expected.name = "expected";
  if (method.tensor(input)->dynamism != Dynamism::fixed) expected.remark = "upper bounds";
  return {std::move(expected), at_fault(given_operand(given), "differs")};
}

Fault layout_fault(const Method& method, ValueIndex input, const Tensor& given, const Datum& datum) {
  Fault fault{{.kind = FindingKind::input_layout, .severity = Severity::error}};
  fault.message =
      fmt::format("{} is given in order {}, and the runtime reads it as {}, with no error", value_name(method, input),
                  describe_order(given.dim_order), describe_order(datum.faithful.dim_order));
  fault.operands = side_by_side(method, input, given);
  fault.rule = "set_input copies the caller's bytes, and never checks their dim order";
  fault.consequences = describe_difference(value_name(method, input), datum.faithful, datum.reference());
  return fault;
}

void check_resize(const MachineState& state, ValueIndex input, DimsView sizes) {
  try {
    state.memory.check_resize(input, sizes, ErrorCode::not_supported);
  } catch (const Refusal& refusal) {
    refuse(fmt::format("the input {}", refusal.what()), refusal.code);
  }
}

void set_tensor(MachineState& state, ValueIndex input, const Tensor& given, bool is_raw) {
  const Method& method = state.loaded->method;
  const TensorValue& declared = *state.memory.declared(input);
  const bool is_widened = !is_raw && declared.dtype == DType::bfloat16 && given.dtype == DType::float32;
  require(given.dtype == declared.dtype || is_widened, "expected {}, given {}", name_of(declared.dtype),
          name_of(given.dtype));
  check_resize(state, input, given.sizes);

  Datum datum{.faithful = laid_out(is_widened ? contiguous(given, declared.dtype) : given, declared.dim_order)};
  if (is_raw && !same_bytes(given.sizes, given.dim_order, declared.dim_order)) {
    datum.other_reference = datum.faithful;
    datum.faithful.data = given.data;
    datum.faithful.owner = given.owner;
    datum.taint = state.log.report({FaultKey::Site::input_layout, input}, {}, FaultLog::Effect::spoils,
                                   [&] { return layout_fault(method, input, given, datum); });
  }
  state.writes.emplace_back(input, state.memory.write(input, std::move(datum)));
}

/// Of one input, or of their number.
void report_refusal(MachineState& state, std::optional<std::int64_t> input, const Refusal& refusal,
                    std::vector<Operand> operands) {
  const std::string what = input ? fmt::format("input {}", *input) : "the inputs";
  const int code = static_cast<int>(refusal.code);
  state.log.report({FaultKey::Site::input, input.value_or(-1)}, {}, FaultLog::Effect::refuses, [&] {
    return Fault{{.kind = FindingKind::input_refused,
                  .severity = Severity::error,
                  .message = fmt::format("{} refuses {} with {}", runtime_name(state.loaded->target), what,
                                         describe_error_code(code)),
                  .operands = std::move(operands),
                  .rule = refusal.what(),
                  .error_code = code}};
  });
}

void report_count(MachineState& state, const std::vector<ValueIndex>& slots, const Inputs& inputs) {
  const Method& method = state.loaded->method;
  std::vector<Operand> operands;
  for (std::size_t i = 0; i < std::max(slots.size(), inputs.items.size()); ++i) {
    if (i < slots.size() && method.tensor(slots[i]) != nullptr) {
      const Operand expected = operand_for(method, slots[i]);
      operands.push_back(i < inputs.items.size() ? expected : at_fault(expected, "not given"));
    } else if (i >= slots.size()) {
      operands.push_back(at_fault(given_operand(to_tensor(inputs.items[i].array)), "not expected"));
    }
  }
  const std::string reason = fmt::format("expected {}, given {}", counted(slots.size(), "input"), inputs.items.size());
  report_refusal(state, std::nullopt, {Refusal::Kind::error, ErrorCode::invalid_argument, reason}, std::move(operands));
}

}  // namespace

void set_input_sizes(MachineState& state, const InputSizes& sizes) {
  const Method& method = state.loaded->method;
  state.knows_sizes = !sizes.empty();
  for (std::size_t i = 0; i < method.inputs.size(); ++i) {
    const ValueIndex input = method.inputs[i];
    const TensorValue* declared = state.memory.declared(input);
    if (declared == nullptr) continue;
    Tensor meta = meta_tensor(declared->dtype, declared->sizes, declared->dim_order);
    try {
      const Dims& wanted = sizes.contains(input) ? sizes.at(input) : declared->sizes;
      check_resize(state, input, wanted);
      meta = meta_tensor(declared->dtype, wanted, declared->dim_order);
    } catch (const Refusal& refusal) {
      const Tensor given = meta_tensor(declared->dtype, sizes.at(input));
      report_refusal(state, i, refusal, side_by_side(method, input, given));
      state.knows_sizes = false;
    }
    state.writes.emplace_back(input, state.memory.write(input, {.faithful = std::move(meta)}));
  }
}

bool set_inputs(MachineState& state, const Inputs& inputs) {
  const Method& method = state.loaded->method;
  const std::vector<ValueIndex> slots = slots_for(method, inputs.items.size());
  if (slots.size() != inputs.items.size()) {
    report_count(state, slots, inputs);
    return false;
  }

  bool are_taken = true;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Tensor given = to_tensor(inputs.items[i].array);
    try {
      if (state.memory.declared(slots[i]) != nullptr) set_tensor(state, slots[i], given, inputs.items[i].is_raw);
      if (const auto traced = state.memory.number(slots[i])) check_number(given, traced->faithful);
    } catch (const Refusal& refusal) {
      report_refusal(state, i, refusal, side_by_side(method, slots[i], given));
      are_taken = false;
    }
  }
  return are_taken;
}

}  // namespace dimscope
