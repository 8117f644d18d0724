#include <algorithm>
#include <utility>

#include "runtime/compare.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/interpreter/kernel_findings.hpp"
#include "runtime/interpreter/machine.hpp"
#include "runtime/interpreter/results.hpp"
#include "runtime/interpreter/wording.hpp"

namespace dimscope {
namespace {

using Effect = FaultLog::Effect;

std::span<const ValueIndex> arguments_of(const Instruction& instruction) {
  if (const auto* call = std::get_if<KernelCall>(&instruction)) return call->args;
  return std::get<DelegateCall>(instruction).args;
}

/// One kernel call or delegate call, in both runs.
class CallStep {
 public:
  CallStep(MachineState& state, Binding& binding)
      : state_(state),
        memory_(state.memory),
        binding_(binding),
        callee_(*state.loaded->callee_at(state.position)),
        args_(arguments_of(state.loaded->method.instructions[state.position])),
        findings_{*state.loaded, state.position, binding, state.prober} {}

  InstructionRecord execute() {
    if (callee_.kernel == nullptr) {
      write_unknowns();
      return {.status = InstructionStatus::unchecked};
    }
    try {
      binding_.bind(*callee_.schema, args_, starts_afresh(), memory_, state_.position, state_.log);
      taint_ = binding_.taint;
      if (taint_ != Taint::none) record_.status = InstructionStatus::affected;
      check_guards();
      if (callee_.kernel->compute_scalar) {
        compute_number();
      } else if (callee_.role == Callee::Role::view) {
        make_view();
      } else {
        compute_tensors();
      }
    } catch (const Refusal& refusal) {
      if (record_.status != InstructionStatus::refused) report(refusal, [&] { return findings_.refuses(refusal); });
      write_unknowns();
    }
    binding_.release();
    return record_;
  }

 private:
  [[nodiscard]] std::int32_t instruction() const { return static_cast<std::int32_t>(state_.position); }
  [[nodiscard]] bool can_compute() const {
    return state_.with_data && !state_.has_guessed && binding_.has_data && binding_.numbers == Certainty::exact;
  }
  /// Whether sizes and numbers may not be those of a real call, so that a fault in them proves nothing.
  [[nodiscard]] bool is_speculative() const {
    return binding_.numbers != Certainty::exact || (binding_.has_dynamic_tensor && !can_compute());
  }

  [[nodiscard]] bool starts_afresh() const {
    if (callee_.role != Callee::Role::append || args_.size() < 3) return false;
    const auto index = memory_.number(args_[2]);
    return index && (index->certainty == Certainty::unknown || index->faithful == Scalar(0));
  }

  /// One fault for each operator, reason and source of the layout. Other faults stand alone.
  [[nodiscard]] std::string key_for(std::string_view reason) const {
    const ValueIndex origin = binding_.layout_origin();
    return fmt::format("{} {} {}", callee_.name, reason, origin != no_value ? origin : -1 - instruction());
  }

  void report_unchecked(std::string_view reason) {
    record_.status = InstructionStatus::unchecked;
    state_.log.report(fmt::format("{} {}", callee_.name, reason), instruction(), Effect::none, [&] {
      Finding finding = unchecked_finding(instruction_name(state_.loaded->method, state_.position) + ",", reason);
      place(finding, state_.loaded->method, state_.position);
      return finding;
    });
  }

  void report(const Refusal& refusal, const std::function<Finding()>& describe) {
    if (refusal.kind == Refusal::Kind::unknown) return report_unchecked(refusal.what());
    if (depends_on_values_ && state_.are_inputs_invented) {
      return report_unchecked(fmt::format("it does not take our made-up inputs ({}); give real ones", refusal.what()));
    }
    const bool stops = refusal.kind != Refusal::Kind::out_of_bounds;
    const Effect effect = !stops                                 ? Effect::none
                          : refusal.kind == Refusal::Kind::abort ? Effect::aborts
                                                                 : Effect::refuses;
    state_.log.report(key_for(refusal.what()), instruction(), effect, describe);
    record_.status = stops ? InstructionStatus::refused : InstructionStatus::wrong;
  }

  void report_wrong(std::string_view reason, const std::function<Finding()>& describe) {
    taint_ = state_.log.merge(taint_, state_.log.report(key_for(reason), instruction(), Effect::spoils, describe));
    record_.status = InstructionStatus::wrong;
  }

  void check_guards() {
    const bool only_layouts = binding_.numbers == Certainty::unknown;
    const auto failure = first_failed_guard(callee_.contract, binding_.call, state_.loaded->target.rule, only_layouts);
    if (!failure) return;
    if (failure->refusal.kind == Refusal::Kind::unknown && !can_compute()) return;
    report(failure->refusal, [&] { return findings_.guard_fails(*failure); });
    is_past_failure_ = true;
  }

  /// Gives whatever the instruction writes its declared sizes and no values.
  void write_unknowns() {
    const Access& access = state_.loaded->flow.access[state_.position];
    for (const ValueIndex slot : access.reads) {
      if (callee_.kernel != nullptr || memory_.declared(slot) == nullptr) continue;
      // What an unknown kernel is handed without contents may be its scratch space.
      if (!memory_.last_write(slot) && !memory_.declared(slot)->is_constant()) continue;
      taint_ = state_.log.merge(taint_, memory_.read(slot, state_.position, state_.log)->taint);
    }
    for (const ValueIndex slot : access.writes) {
      if (const TensorValue* tensor = memory_.declared(slot)) {
        write(slot, {.faithful = meta_tensor(tensor->dtype, tensor->sizes, tensor->dim_order)});
      } else if (auto number = memory_.number(slot)) {
        memory_.set_number(slot, {number->faithful, number->faithful, Certainty::unknown, taint_});
      }
    }
  }

  void write(ValueIndex slot, Datum datum) {
    datum.writer = instruction();
    datum.layout_origin = binding_.layout_origin();
    if (datum.other_reference || !datum.faithful.has_data()) datum.taint = taint_;
    state_.writes.emplace_back(slot, memory_.write(slot, std::move(datum)));
  }

  void compute_number() {
    const std::size_t count = callee_.schema->parameters.size();
    if (args_.size() != count + 1) refuse("the call has the wrong number of arguments", ErrorCode::invalid_program);
    if (binding_.numbers == Certainty::unknown) return write_unknowns();

    Call::QuirkLog quirks{.active = callee_.contract.quirks};
    Call call = binding_.call;
    call.quirks = &quirks;
    Number result{.certainty = is_speculative() ? Certainty::at_bound : Certainty::exact};
    depends_on_values_ = state_.with_data;
    try {
      result.faithful = callee_.kernel->compute_scalar(call);
      result.reference = callee_.kernel->compute_scalar(binding_.reference_call());
    } catch (const Refusal& refusal) {
      if (refusal.kind == Refusal::Kind::unknown || is_speculative()) return write_unknowns();
      throw;
    }
    const Quirk* quirk = quirks.followed;
    if (quirk != nullptr && !is_speculative() && result.faithful != callee_.kernel->compute_scalar(binding_.call)) {
      report_wrong(quirk->name, [&] { return findings_.follows_quirk(*quirk); });
    }
    if (result.faithful != result.reference) result.taint = taint_;
    memory_.set_number(args_[count], result);
  }

  void make_view() {
    if (args_.size() < 3 || memory_.declared(args_[2]) == nullptr) abort_process("the view is not a tensor");
    const ValueIndex view = args_[2];
    const TensorValue& declared = *memory_.declared(view);
    require(binding_.call.tensor(0).dtype == declared.dtype, "the view has another dtype than its base");
    Dims sizes = declared.sizes;
    try {
      if (binding_.numbers != Certainty::unknown) sizes = callee_.kernel->infer(binding_.call).at(0).sizes;
      require(sizes.size() == declared.sizes.size(), "the view has another rank than its size argument");
      memory_.check_resize(view, sizes, ErrorCode::internal);
    } catch (const Refusal&) {
      if (!is_speculative()) throw;
      sizes = declared.sizes;
    }
    memory_.point_at(view, args_[0], std::move(sizes));
    DatumPtr datum = memory_.read(view, state_.position, state_.log);
    if (datum->taint != taint_) record_.status = InstructionStatus::wrong;
    state_.writes.emplace_back(view, std::move(datum));
  }

  /// The sizes of the results, checked as resize_tensor does. Absent if only a real call could tell.
  std::optional<Shapes> infer(const Call& call) {
    if (binding_.numbers == Certainty::unknown) return std::nullopt;
    try {
      Shapes shapes = callee_.kernel->infer(call);
      const auto written = std::ranges::count(binding_.tensors, true, &BoundTensor::is_written);
      require(std::ssize(shapes) == written, "the call has {} out tensors for {} results", written, shapes.size());
      auto shape = shapes.begin();
      for (const BoundTensor& tensor : binding_.tensors) {
        if (tensor.is_written) check_resize(tensor, (shape++)->sizes);
      }
      return shapes;
    } catch (const Refusal& refusal) {
      if (is_speculative() || (refusal.kind == Refusal::Kind::unknown && !can_compute())) return std::nullopt;
      throw;
    }
  }

  void check_resize(const BoundTensor& tensor, DimsView sizes) const {
    const ErrorCode code = callee_.role == Callee::Role::append ? ErrorCode::invalid_state
                           : callee_.is_delegate                ? ErrorCode::not_supported
                                                                : ErrorCode::invalid_argument;
    try {
      memory_.check_resize(tensor.slot, sizes, code);
    } catch (const Refusal& refusal) {
      refuse(fmt::format("{} {}", binding_.name_of(tensor), refusal.what()), code);
    }
  }

  void compute_tensors() {
    depends_on_values_ = state_.with_data && binding_.has_dynamic_tensor;
    const std::optional<Shapes> shapes = infer(binding_.call);
    if (shapes) resize_results(binding_.call, *shapes);
    check_self_overlap();

    std::vector<Datum> results = shapes && can_compute() ? run_both() : predict_results();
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
    if (!overlap || is_past_failure_) return;
    state_.log.report(fmt::format("self-overlap {}", instruction()), instruction(), Effect::none,
                      [&] { return findings_.overwrites_operand(overlap->out, overlap->operand); });
    record_.status = InstructionStatus::wrong;
  }

  /// Without values: whether the contract says that the results are wrong.
  std::vector<Datum> predict_results() {
    if (state_.with_data && record_.status == InstructionStatus::ok) record_.status = InstructionStatus::unchecked;
    if (!is_past_failure_) predict_faults();
    std::vector<Datum> results;
    for (Tensor& out : written_tensors(binding_.call)) {
      results.push_back({.faithful = out.has_data() ? without_data(out) : std::move(out)});
    }
    if (taint_ != Taint::none && taint_ == binding_.taint && !results.empty()) follow_misplacement(results.front());
    return results;
  }

  /// Misplaced values stay so through an elementwise kernel, and a reduction may not care where they are.
  void follow_misplacement(Datum& result) {
    const auto misplacement = binding_.shared_misplacement();
    if (!misplacement) return;
    const std::int64_t count = element_count(misplacement->sizes);
    const BoundTensor& first = binding_.tensors.front();
    const bool has_one_operand = std::ranges::count(binding_.tensors, false, &BoundTensor::is_written) == 1;
    if (callee_.kernel->is_pointwise) {
      if (result.faithful.numel() == count && counts_as_contiguous(result.faithful)) result.misplacement = misplacement;
    } else if (has_one_operand && first.datum && first.parameter == 0 && first.item < 0 &&
               result.faithful.numel() < count &&
               state_.prober.absorbs(*callee_.kernel, binding_.call, *misplacement)) {
      taint_ = Taint::none;
    }
  }

  void predict_faults() {
    const Call& call = binding_.call;
    if (binding_.numbers != Certainty::unknown) {
      if (const Quirk* quirk = certain_quirk(callee_.contract, call)) {
        return report_wrong(quirk->name, [&] { return findings_.follows_quirk(*quirk); });
      }
    }
    const auto real = misaddress(callee_.contract, call);
    if (real && state_.prober.does_harm(*callee_.kernel, callee_.contract, call, *real->assumption)) {
      report_wrong(real->assumption->text, [&] { return findings_.misaddresses(*real); });
    }
  }

  std::vector<Datum> run_both() {
    const Tensors faithful = run_faithful();
    Tensors reference;
    if (!binding_.runs_agree) {
      reference = run_reference();
    } else if (ideal_) {
      reference = *ideal_;
    }

    std::vector<Datum> results;
    for (std::size_t i = 0; i < faithful.size(); ++i) {
      Datum& datum = results.emplace_back(Datum{.faithful = faithful[i], .is_weight = reads_only_weights()});
      if (reference.empty() || (binding_.runs_agree && !compare_values(faithful[i], reference[i]))) continue;
      datum.other_reference = reference[i];
      if (state_.measures_errors && reference[i].has_data()) measure(faithful[i], reference[i]);
    }
    return results;
  }

  [[nodiscard]] bool reads_only_weights() const {
    return callee_.kernel->view && std::ranges::all_of(binding_.tensors, [](const BoundTensor& tensor) {
             return !tensor.datum || tensor.datum->is_weight;
           });
  }

  /// What PyTorch would make of this call's operands.
  Tensors run_ideal(const Call& call) const { return compute_results(*callee_.kernel, call, reads_only_weights()); }

  Tensors run_faithful() {
    try {
      if (!is_past_failure_) return run_as_real_kernel();
    } catch (const Refusal& refusal) {
      report(refusal, [&] { return findings_.refuses(refusal); });
      ideal_.reset();
    }
    depends_on_values_ = true;
    return run_ideal(binding_.call);
  }

  Tensors run_as_real_kernel() {
    const Contract& contract = callee_.contract;
    const bool keeps_stale_bytes = certain_quirk(contract, binding_.call) != nullptr;
    const bool is_misaddressed = !contract.assumptions.empty() && misaddress(contract, without_data(binding_.call));
    depends_on_values_ = true;
    Call::QuirkLog quirks{.active = contract.quirks};
    Call call = binding_.call;
    call.quirks = &quirks;

    Tensors results;
    std::optional<Misaddressing> real;
    if (keeps_stale_bytes || is_misaddressed) {
      results = allocate_results(call, [&](std::size_t index, const Tensor& meta) {
        return memory_.stale_bytes(binding_.tensors[index].slot, meta);
      });
      real = misaddress(contract, call);
      run_body(*callee_.kernel, real ? real->call : call);
    } else {
      results = run_ideal(call);
    }
    if (real || quirks.followed != nullptr) compare_with_ideal(results, real, quirks.followed);
    return results;
  }

  /// On the same operands, so that an earlier fault does not implicate this instruction.
  void compare_with_ideal(const Tensors& results, const std::optional<Misaddressing>& real, const Quirk* quirk) {
    Tensors ideal = run_ideal(binding_.call);
    bool differs = false;
    for (std::size_t i = 0; i < results.size(); ++i) differs |= measure(results[i], ideal[i]);
    if (!differs && real) warn_if_hidden(*real);
    if (!differs) return;
    report_wrong(real ? real->assumption->text : quirk->name, [&] {
      Finding finding = real ? findings_.misaddresses(*real) : findings_.follows_quirk(*quirk);
      std::size_t i = 0;
      for (const BoundTensor& tensor : binding_.tensors) {
        if (!tensor.is_written) continue;
        finding.consequences.append_range(describe_difference(binding_.name_of(tensor), results[i], ideal[i]));
        ++i;
      }
      return finding;
    });
    ideal_ = std::move(ideal);
  }

  /// Right values from a broken assumption are either due to the shapes, or luck: made-up integers are all zero.
  void warn_if_hidden(const Misaddressing& real) {
    if (!state_.prober.does_harm(*callee_.kernel, callee_.contract, binding_.call, *real.assumption, false)) return;
    state_.log.report("hidden " + key_for(real.assumption->text), instruction(), Effect::none,
                      [&] { return hidden_by_inputs(findings_.misaddresses(real)); });
  }

  bool measure(const Tensor& faithful, const Tensor& reference) {
    const Difference difference = compare_values(faithful, reference);
    record_.largest_error = std::max(record_.largest_error, difference.largest);
    return static_cast<bool>(difference);
  }

  /// On the reference run's own operands. Without data where it has none.
  Tensors run_reference() {
    Call call = binding_.reference_call();
    try {
      const bool is_known = std::ranges::all_of(binding_.tensors, [](const BoundTensor& tensor) {
        return !tensor.datum || tensor.datum->reference().has_data();
      });
      if (const auto shapes = is_known ? infer(call) : std::nullopt) {
        resize_results(call, *shapes);
        return run_ideal(call);
      }
    } catch (const Refusal&) {
      report_unchecked("PyTorch would reject its operands, which the real runtime gets only through an earlier fault");
    }
    Tensors unknown = written_tensors(binding_.call);
    for (Tensor& tensor : unknown) tensor = without_data(tensor);
    return unknown;
  }

  MachineState& state_;
  Memory& memory_;
  Binding& binding_;
  const Callee& callee_;
  std::span<const ValueIndex> args_;
  KernelFindings findings_;

  InstructionRecord record_{.status = InstructionStatus::ok};
  Taint taint_ = Taint::none;
  bool is_past_failure_ = false;    ///< A guard has failed, and we go on with what PyTorch would compute.
  bool depends_on_values_ = false;  ///< A refusal from here on may be the inputs' doing.
  std::optional<Tensors> ideal_;    ///< Set if the faithful results are wrong for their own operands.
};

}  // namespace

InstructionRecord execute_call(MachineState& state, Binding& binding) { return CallStep(state, binding).execute(); }

}  // namespace dimscope
