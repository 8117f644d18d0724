#include "runtime/interpreter/machine.hpp"

#include <algorithm>
#include <utility>

#include "model/base/limits.hpp"
#include "model/base/since.hpp"
#include "runtime/interpreter/memory_faults.hpp"
#include "runtime/tensor/agreement.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

/// The real runtime's own limit, from 1.3.
constexpr std::uint64_t most_steps = 10'000'000;
/// The static check leaves a loop after this many steps: by then it has seen the body.
constexpr std::uint64_t most_static_loop_steps = 200'000;

/// Any number of calls can name one blob.
constexpr Limit nodes_checked{"delegates' nodes that a check visits", 2'000'000};

/// The compiler's loops walk along one dim of a tensor, so one that goes on for longer than any dim never ends.
std::int64_t longest_loop(const Method& method) {
  std::int64_t longest = 1000;
  for (const Value& value : method.values) {
    const auto* tensor = std::get_if<TensorValue>(&value);
    if (tensor != nullptr && !tensor->sizes.empty() && tensor->bytes() > 0) {
      longest = std::max(longest, std::ranges::max(tensor->sizes));
    }
  }
  return longest;
}

std::int64_t last_backward_jump(const Method& method) {
  for (std::int64_t i = std::ssize(method.instructions); i-- > 0;) {
    const auto* jump = std::get_if<JumpFalseCall>(&method.instructions[i]);
    if (jump != nullptr && jump->destination <= i) return i;
  }
  return -1;
}

std::optional<bool> all_true(const Tensor& flags) {
  if (!flags.has_data()) return std::nullopt;
  const Values<std::uint8_t> values(flags);
  return !std::ranges::contains(values, 0);
}

Fault control_fault(const MachineState& state, const Refusal& refusal) {
  const Method& method = state.loaded->method;
  Fault fault{{.kind = FindingKind::kernel_refuses, .severity = Severity::error, .rule = refusal.what()}};
  if (refusal.kind == Refusal::Kind::error) fault.error_code = static_cast<int>(refusal.code);
  const std::string verb = fault.error_code ? "stops with " + describe_error_code(*fault.error_code) : "aborts";
  fault.message =
      fmt::format("{} {} at {}", runtime_name(state.loaded->target), verb, instruction_name(method, state.position));
  place(fault, method, state.position);
  return fault;
}

/// Of a move, a jump or the caller's read of an output.
void report_refusal(MachineState& state, const Refusal& refusal) {
  const auto effect = refusal.kind == Refusal::Kind::error ? FaultLog::Effect::refuses : FaultLog::Effect::aborts;
  std::optional<std::int32_t> instruction;
  if (state.position < state.loaded->method.instructions.size()) {
    instruction = static_cast<std::int32_t>(state.position);
  }
  state.log.report({FaultKey::Site::control, static_cast<std::int64_t>(state.position)}, instruction, effect,
                   [&] { return control_fault(state, refusal); });
}

}  // namespace

Machine::Machine(const LoadedMethod& loaded, bool with_data, FaultLog log)
    : state{.loaded = &loaded, .with_data = with_data, .memory = {loaded, with_data}, .log = std::move(log)},
      end_of_loops_(last_backward_jump(loaded.method)) {
  if (end_of_loops_ >= 0) most_iterations_ = longest_loop(loaded.method);
  std::int64_t index = 0;
  for (const auto& [fault, aborts] : loaded.faults) {
    // Delegates of one backend that fail alike are one fault.
    const FaultKey key{FaultKey::Site::loading, fault.instruction ? fault.error_code.value_or(0) : ++index, fault.op};
    const bool stops = fault.severity == Severity::error;
    const auto effect = aborts ? FaultLog::Effect::aborts : stops ? FaultLog::Effect::refuses : FaultLog::Effect::none;
    state.log.report(key, stops ? std::nullopt : fault.instruction, effect, [&] { return fault; });
  }
}

void Machine::begin_call() {
  state.position = 0;
  state.writes.clear();
  iterations_.clear();
  steps_ = 0;
}

bool Machine::start(const Inputs& inputs) {
  begin_call();
  state.are_inputs_invented |= inputs.are_invented;
  return set_inputs(state, inputs);
}

void Machine::start_without_inputs(const InputSizes& sizes) {
  begin_call();
  set_input_sizes(state, sizes);
}

InstructionRecord Machine::step(const BranchChoice& choose) {
  const Instruction& instruction = state.loaded->method.instructions[state.position];
  std::size_t next = state.position + 1;
  InstructionRecord record{.status = InstructionStatus::ok};
  state.writes.clear();
  state.step_cost = {};
  ++steps_;
  check_cancelled();
  try {
    if (const Callee* callee = state.loaded->callee_at(state.position)) {
      if (!state.with_data) nodes_checked.enforce(nodes_visited_ += callee->node_count);
      record = execute_call(state, bindings_[callee]);
    } else if (const auto* move = std::get_if<MoveCall>(&instruction)) {
      record.status = execute(*move);
    } else if (const auto* jump = std::get_if<JumpFalseCall>(&instruction)) {
      record.status = execute(*jump, next, choose);
    } else {
      const ValueIndex freed = std::get<FreeCall>(instruction).value;
      if (state.memory.declared(freed) != nullptr) state.memory.release(state.memory.root_of(freed));
    }
  } catch (const Refusal& refusal) {
    report_refusal(state, refusal);
    record.status = InstructionStatus::refused;
  }
  release_dead_values();
  state.position = next;
  return record;
}

InstructionStatus Machine::execute(const MoveCall& move) {
  state.memory.move(move.from, move.to);
  if (state.memory.declared(move.to) == nullptr) return InstructionStatus::ok;
  if (DatumPtr datum = state.memory.last_write(move.to)) state.writes.emplace_back(move.to, std::move(datum));
  return InstructionStatus::ok;
}

std::optional<bool> Machine::evaluate_condition(const JumpFalseCall& jump) {
  const auto diverge = [&](Taint taint) { state.control_taint = state.log.merge(state.control_taint, taint); };
  if (const auto number = state.memory.number(jump.condition)) {
    const bool is_loop = std::cmp_less_equal(jump.destination, state.position);
    if (number->certainty == Certainty::unknown || (number->certainty == Certainty::at_bound && !is_loop)) {
      diverge(number->taint);
      return std::nullopt;
    }
    if (!number->faithful.is_bool()) refuse("the condition is not a bool", ErrorCode::invalid_program);
    if (number->faithful != number->reference) diverge(number->taint);
    return (state.follows_reference ? number->reference : number->faithful).to<bool>();
  }

  const TensorValue* tensor = state.memory.declared(jump.condition);
  if (tensor == nullptr || tensor->dtype != DType::boolean) {
    refuse("the condition is neither a bool nor a tensor of them", ErrorCode::invalid_program);
  }
  const DatumPtr flags = state.memory.read(jump.condition, state.position, state.log);
  const std::optional<bool> faithful = all_true(flags->faithful);
  const std::optional<bool> reference = all_true(flags->reference());
  if (!reference || faithful != reference) diverge(flags->taint);
  return state.follows_reference ? reference : faithful;
}

InstructionStatus Machine::execute(const JumpFalseCall& jump, std::size_t& next, const BranchChoice& choose) {
  const bool is_loop = std::cmp_less_equal(jump.destination, state.position);
  const std::optional<bool> condition = evaluate_condition(jump);
  if (!condition) state.has_guessed = true;
  const bool falls_through = condition ? *condition : is_loop || !choose || choose(jump.condition);
  if (falls_through) {
    iterations_.erase(state.position);
  } else if (!is_loop || count_iteration()) {
    next = jump.destination;
  }
  return condition ? InstructionStatus::ok : InstructionStatus::unchecked;
}

bool Machine::count_iteration() {
  if (++iterations_[state.position] > most_iterations_ || steps_ > most_steps) {
    const bool is_limited = state.loaded->target.release >= since::calls_have_a_step_limit;
    refuse(is_limited ? "the loop does not end, and a call may take at most 10,000,000 instructions"
                      : "the loop does not end; this release would hang, where those from 1.3 stop with this error",
           ErrorCode::invalid_program);
  }
  return state.with_data || steps_ <= most_static_loop_steps + state.loaded->method.instructions.size();
}

void Machine::release_dead_values() {
  const auto position = static_cast<std::int64_t>(state.position);
  if (position <= end_of_loops_) return;
  const Dataflow& flow = state.loaded->flow;
  const auto release_if_dead = [&](ValueIndex slot) {
    if (state.memory.declared(slot) == nullptr) return;
    const ValueIndex root = state.memory.root_of(slot);
    const ValueFlow& value = flow.values[root];
    if (value.lifetime && value.lifetime->last <= position && !value.is_state) state.memory.release(root);
  };
  std::ranges::for_each(flow.access[state.position].reads, release_if_dead);
  std::ranges::for_each(flow.access[state.position].writes, release_if_dead);
}

DatumPtr Machine::number_as_datum(ValueIndex slot) const {
  const auto number = state.memory.number(slot);
  if (!number) return nullptr;
  Datum datum{.faithful = meta_tensor(number->faithful.dtype(), {}), .taint = number->taint, .value = slot};
  if (number->certainty == Certainty::exact) {
    datum.faithful = scalar_tensor(number->faithful.dtype(), number->faithful);
    datum.other_reference = scalar_tensor(number->reference.dtype(), number->reference);
  }
  return std::make_shared<const Datum>(std::move(datum));
}

void Machine::follow_to_result(const Datum& datum, const std::string& name) {
  const Taint taint = state.log.merge(datum.taint, state.control_taint);
  if (taint == Taint::none) return;
  if (!datum.faithful.has_data() || !datum.reference().has_data() || state.control_taint != Taint::none) {
    state.log.reaches_result(taint, fmt::format("{} depends on it", name));
  } else if (const Difference difference = compare_values(datum.faithful, datum.reference())) {
    state.log.reaches_result(taint, fmt::format("{} is wrong: {}", name, difference.describe()));
  }
}

std::vector<DatumPtr> Machine::collect_outputs() {
  const Method& method = state.loaded->method;
  std::vector<DatumPtr> outputs;
  for (const ValueIndex output : method.outputs) {
    check_cancelled();
    DatumPtr datum = number_as_datum(output);
    try {
      if (state.memory.declared(output) != nullptr) datum = state.memory.read(output, state.position, state.log);
    } catch (const Refusal& refusal) {
      report_refusal(state, refusal);
    }
    if (datum) follow_to_result(*datum, fmt::format("output {}", outputs.size()));
    outputs.push_back(std::move(datum));
  }
  for (ValueIndex value = 0; value < std::ssize(method.values); ++value) {
    if (!state.loaded->flow.values[value].is_state || state.memory.declared(value) == nullptr) continue;
    if (const DatumPtr datum = state.memory.last_write(value)) {
      follow_to_result(*datum, fmt::format("{}, which the next call reads,", value_name(method, value)));
    }
  }
  state.log.settle();
  return outputs;
}

}  // namespace dimscope
