#include <algorithm>
#include <utility>

#include "runtime/interpreter/call_step.hpp"
#include "runtime/interpreter/results.hpp"

namespace dimscope {
namespace {

std::span<const ValueIndex> arguments_of(const Instruction& instruction) {
  if (const auto* call = std::get_if<KernelCall>(&instruction)) return call->args;
  return std::get<DelegateCall>(instruction).args;
}

/// Takes a call from its arguments' slots to its results' slots. It gives a number, a view or tensors.
class Execution {
 public:
  Execution(MachineState& state, Binding& binding)
      : step_(state, binding),
        state_(state),
        memory_(state.memory),
        binding_(binding),
        callee_(step_.callee),
        args_(arguments_of(state.loaded->method.instructions[state.position])) {}

  InstructionRecord execute() {
    if (callee_.kernel == nullptr) {
      write_unknowns();
      return {.status = InstructionStatus::unchecked};
    }
    try {
      const std::size_t known_faults = state_.log.spoiling_faults();
      binding_.bind(*callee_.schema, args_, starts_afresh(), memory_, state_.position, state_.log);
      step_.taint = binding_.taint;
      if (step_.taint != Taint::none) step_.record.status = InstructionStatus::affected;
      // A bad view or overwritten bytes are found on reading them, and the fault names this instruction.
      if (state_.log.spoiling_faults() > known_faults) step_.record.status = InstructionStatus::wrong;
      if (!state_.only_sizes) check_guards();
      if (callee_.kernel->compute_scalar) {
        compute_number();
      } else if (callee_.role == Callee::Role::view) {
        make_view();
      } else {
        compute_tensors();
      }
    } catch (const Refusal& refusal) {
      if (step_.record.status != InstructionStatus::refused) {
        step_.report(refusal, nullptr, [&] { return step_.faults.refuses(refusal); });
      }
      write_unknowns();
    }
    binding_.release();
    return step_.record;
  }

 private:
  [[nodiscard]] bool starts_afresh() const {
    if (callee_.role != Callee::Role::append || args_.size() < 3) return false;
    const auto index = memory_.number(args_[2]);
    return index && (index->certainty == Certainty::unknown || index->faithful == Scalar(0));
  }

  void check_guards() {
    const bool only_layouts = binding_.numbers == Certainty::unknown;
    const auto failure = first_failed_guard(callee_.contract, binding_.call, state_.loaded->target.rule, only_layouts);
    if (!failure) return;
    if (failure->refusal.kind == Refusal::Kind::unknown && !step_.can_compute()) return;
    step_.report(failure->refusal, failure->guard, [&] { return step_.faults.guard_fails(*failure); });
    step_.is_past_failure = true;
  }

  /// Gives whatever the instruction writes its declared sizes and no values.
  void write_unknowns() {
    const Access& access = state_.loaded->flow.access[state_.position];
    for (const ValueIndex slot : access.reads) {
      if (callee_.kernel != nullptr || memory_.declared(slot) == nullptr) continue;
      // What an unknown kernel is handed without contents may be its scratch space.
      if (!memory_.last_write(slot) && !memory_.declared(slot)->is_constant()) continue;
      step_.taint = state_.log.merge(step_.taint, memory_.read(slot, state_.position, state_.log)->taint);
    }
    for (const ValueIndex slot : access.writes) {
      if (const TensorValue* tensor = memory_.declared(slot)) {
        if (tensor->dynamism != Dynamism::fixed) state_.knows_sizes = false;
        write(slot, {.faithful = meta_tensor(tensor->dtype, tensor->sizes, tensor->dim_order)});
      } else if (auto number = memory_.number(slot)) {
        memory_.set_number(slot, {number->faithful, number->faithful, Certainty::unknown, step_.taint});
      }
    }
  }

  void write(ValueIndex slot, Datum datum) {
    datum.writer = step_.instruction();
    datum.layout_origin = binding_.layout_origin();
    if (datum.other_reference || !datum.faithful.has_data()) datum.taint = step_.taint;
    state_.writes.emplace_back(slot, memory_.write(slot, std::move(datum)));
  }

  void compute_number() {
    const std::size_t count = callee_.schema->parameters.size();
    if (args_.size() != count + 1) refuse("the call has the wrong number of arguments", ErrorCode::invalid_program);
    if (binding_.numbers == Certainty::unknown) return write_unknowns();

    Call::QuirkLog quirks{.active = callee_.contract.quirks};
    Call call = binding_.call;
    call.quirks = &quirks;
    Number result{.certainty = step_.is_speculative() ? Certainty::at_bound : Certainty::exact};
    if (state_.with_data) step_.trigger = Trigger::input_values;
    try {
      result.faithful = callee_.kernel->compute_scalar(call);
      result.reference = callee_.kernel->compute_scalar(binding_.reference_call());
    } catch (const Refusal& refusal) {
      if (refusal.kind == Refusal::Kind::unknown || step_.is_speculative()) return write_unknowns();
      throw;
    }
    const Quirk* quirk = quirks.followed;
    if (quirk != nullptr && !step_.is_speculative() &&
        result.faithful != callee_.kernel->compute_scalar(binding_.call)) {
      step_.report_wrong(quirk, [&] { return step_.faults.follows_quirk(*quirk); });
    }
    if (result.faithful != result.reference) result.taint = step_.taint;
    memory_.set_number(args_[count], result);
  }

  void make_view() {
    if (args_.size() < 3 || memory_.declared(args_[2]) == nullptr) abort_process("the view is not a tensor");
    const ValueIndex view = args_[2];
    const TensorValue& declared = *memory_.declared(view);
    require(binding_.call.tensor(0).dtype == declared.dtype, "the view has another dtype than its base");
    Dims sizes = declared.sizes;
    if (binding_.numbers == Certainty::unknown) state_.knows_sizes = false;
    if (binding_.has_dynamic_tensor && !step_.is_speculative()) step_.trigger = Trigger::input_sizes;
    try {
      if (binding_.numbers != Certainty::unknown) sizes = callee_.kernel->infer(binding_.call).at(0).sizes;
      require(sizes.size() == declared.sizes.size(), "the view has another rank than its size argument");
      memory_.check_resize(view, sizes, ErrorCode::internal);
    } catch (const Refusal&) {
      if (!step_.is_speculative()) throw;
      sizes = declared.sizes;
    }
    memory_.point_at(view, args_[0], std::move(sizes));
    DatumPtr datum = memory_.read(view, state_.position, state_.log);
    if (datum->taint != step_.taint) step_.record.status = InstructionStatus::wrong;
    state_.writes.emplace_back(view, std::move(datum));
  }

  void compute_tensors() {
    if (binding_.has_dynamic_tensor && !step_.is_speculative()) step_.trigger = Trigger::input_sizes;
    const std::optional<Shapes> shapes = step_.infer(binding_.call);
    step_.has_sizes = shapes.has_value();
    if (shapes) resize_results(binding_.call, *shapes);
    if (!shapes && binding_.has_dynamic_tensor) state_.knows_sizes = false;
    if (shapes && state_.only_sizes) state_.step_cost = cost_of(*callee_.kernel, binding_.call);
    check_self_overlap();

    std::vector<Datum> results = shapes && step_.can_compute() ? run_both_ways(step_) : predict_results(step_);
    auto result = results.begin();
    for (const BoundTensor& tensor : binding_.tensors) {
      if (tensor.is_written) write(tensor.slot, std::move(*result++));
    }
    alias_return_value();
  }

  /// A kernel returns its last written tensor, which for an in-place operator may go to a slot of its own.
  void alias_return_value() {
    const std::size_t count = callee_.schema->parameters.size();
    if (args_.size() != count + 1 || state_.writes.empty() || memory_.declared(args_[count]) == nullptr) return;
    const auto is_returned = [&](const auto& write) { return write.first == args_[count]; };
    if (std::ranges::any_of(state_.writes, is_returned)) return;
    const auto [slot, datum] = state_.writes.back();
    memory_.move(slot, args_[count]);
    state_.writes.emplace_back(args_[count], datum);
  }

  void check_self_overlap() {
    const auto overlap = find_self_overlap(binding_, memory_, *callee_.kernel);
    if (!overlap || step_.is_past_failure) return;
    state_.log.report({FaultKey::Site::self_overlap, step_.instruction()}, step_.instruction(), FaultLog::Effect::none,
                      [&] { return step_.faults.overwrites_operand(overlap->out, overlap->operand); });
    step_.record.status = InstructionStatus::wrong;
  }

  CallStep step_;
  MachineState& state_;
  Memory& memory_;
  Binding& binding_;
  const Callee& callee_;
  std::span<const ValueIndex> args_;
};

}  // namespace

InstructionRecord execute_call(MachineState& state, Binding& binding) { return Execution(state, binding).execute(); }

}  // namespace dimscope
