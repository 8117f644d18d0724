#include "runtime/interpreter/call_step.hpp"

#include <algorithm>

#include "runtime/interpreter/memory_faults.hpp"

namespace dimscope {
namespace {

using Effect = FaultLog::Effect;

Effect effect_of(const Refusal& refusal) {
  if (refusal.kind == Refusal::Kind::out_of_bounds) return Effect::none;
  return refusal.kind == Refusal::Kind::abort ? Effect::aborts : Effect::refuses;
}

ErrorCode code_of_failed_resize(const Callee& callee) {
  if (callee.role == Callee::Role::append) return ErrorCode::invalid_state;
  return callee.is_delegate ? ErrorCode::not_supported : ErrorCode::invalid_argument;
}

void check_resize(const CallStep& step, const BoundTensor& tensor, DimsView sizes) {
  try {
    step.state.memory.check_resize(tensor.slot, sizes, code_of_failed_resize(step.callee));
  } catch (const Refusal& refusal) {
    refuse(fmt::format("{} {}", step.binding.name_of(tensor), refusal.what()), refusal.code);
  }
}

}  // namespace

CallStep::CallStep(MachineState& state, Binding& binding)
    : state(state),
      binding(binding),
      callee(*state.loaded->callee_at(state.position)),
      faults{*state.loaded, state.position, binding, state.prober} {}

bool CallStep::can_compute() const {
  return state.with_data && !state.has_guessed && binding.has_data && binding.numbers == Certainty::exact;
}

bool CallStep::is_speculative() const {
  return binding.numbers != Certainty::exact || (binding.has_dynamic_tensor && !can_compute() && !state.knows_sizes);
}

FaultKey CallStep::key_for(const void* clause, FaultKey::Site site) const {
  const ValueIndex origin = clause != nullptr ? binding.layout_origin() : no_value;
  return {site, origin != no_value ? origin : -1 - instruction(), callee.name, clause};
}

void CallStep::report_unchecked(std::string_view reason) { report_unchecked(without_overload(callee.name), reason); }

void CallStep::report_unchecked(std::string_view name, std::string_view reason) {
  record.status = InstructionStatus::unchecked;
  const FaultKey key{FaultKey::Site::unchecked_call, name == unchecked::inputs ? 1 : 0, callee.name};
  state.log.report(key, instruction(), Effect::none, [&] {
    Fault fault = not_checked(name, instruction_name(state.loaded->method, state.position) + ",", reason);
    place(fault, state.loaded->method, state.position);
    return fault;
  });
}

void CallStep::report(const Refusal& refusal, const Guard* guard, const std::function<Fault()>& describe) {
  if (refusal.kind == Refusal::Kind::unknown) return report_unchecked(refusal.what());
  if (trigger != Trigger::program && state.are_inputs_invented) {
    return report_unchecked(unchecked::inputs,
                            fmt::format("it does not take our made-up inputs ({}); give real ones", refusal.what()));
  }
  const bool stops = refusal.kind != Refusal::Kind::out_of_bounds;
  state.log.report(key_for(guard), instruction(), effect_of(refusal), [&] {
    Fault fault = describe();
    fault.trigger = trigger;
    if (is_misaddressed) fault.broken = Broken::layout;
    return fault;
  });
  record.status = stops ? InstructionStatus::refused : InstructionStatus::wrong;
}

void CallStep::report_wrong(const void* clause, const std::function<Fault()>& describe) {
  taint = state.log.merge(taint, state.log.report(key_for(clause), instruction(), Effect::spoils, describe));
  record.status = InstructionStatus::wrong;
}

std::optional<Misaddressing> CallStep::addressed(const Call& call) {
  const bool was_misaddressed = std::exchange(is_misaddressed, true);
  std::optional<Misaddressing> real = misaddress(callee.contract, call);
  is_misaddressed = was_misaddressed || real;
  return real;
}

std::optional<Shapes> CallStep::wrong_sizes() {
  if (!callee.kernel->infer_real || is_past_failure || !binding.has_dynamic_tensor) return std::nullopt;
  Shapes real = callee.kernel->infer_real(binding.call);
  if (real == callee.kernel->infer(binding.call)) return std::nullopt;
  is_misaddressed = true;
  auto shape = real.begin();
  for (const BoundTensor& tensor : binding.tensors) {
    if (tensor.is_written) check_resize(*this, tensor, (shape++)->sizes);
  }
  return real;
}

const Quirk* CallStep::uncleared_leftovers() {
  const auto found =
      std::ranges::find_if(callee.contract.quirks, [](const Quirk* one) { return one->first_uncleared.has_value(); });
  if (found == callee.contract.quirks.end()) return nullptr;
  std::size_t result = 0;
  bool has_elements = false;
  for (const BoundTensor& tensor : binding.tensors) {
    if (!tensor.is_written) continue;
    const Tensor& out = binding.call.out(result++);
    if (result <= (*found)->first_uncleared) continue;
    if (state.memory.has_leftovers(tensor.slot, out)) return *found;
    has_elements = has_elements || out.numel() > 0;
  }
  if (!has_elements) return nullptr;
  state.log.report({FaultKey::Site::uncleared, 0, callee.name}, instruction(), Effect::none, [&] {
    Fault fault = faults.follows_quirk(**found);
    fault.kind = FindingKind::unwritten_read;
    fault.severity = Severity::warning;
    fault.message = fmt::format("{}, is right only in a first call on zeroed arenas",
                                instruction_name(state.loaded->method, state.position));
    return fault;
  });
  return nullptr;
}

std::optional<Shapes> CallStep::infer(const Call& call) const {
  if (binding.numbers == Certainty::unknown) return std::nullopt;
  try {
    Shapes shapes = callee.kernel->infer(call);
    const auto written = std::ranges::count(binding.tensors, true, &BoundTensor::is_written);
    require(std::ssize(shapes) == written, "the call has {} out tensors for {} results", written, shapes.size());
    auto shape = shapes.begin();
    for (const BoundTensor& tensor : binding.tensors) {
      if (tensor.is_written) check_resize(*this, tensor, (shape++)->sizes);
    }
    return shapes;
  } catch (const Refusal& refusal) {
    if (is_speculative() || (refusal.kind == Refusal::Kind::unknown && !can_compute())) return std::nullopt;
    throw;
  }
}

}  // namespace dimscope
