#include <algorithm>
#include <utility>

#include "runtime/evaluate.hpp"
#include "runtime/interpreter/call_step.hpp"
#include "runtime/interpreter/memory_faults.hpp"
#include "runtime/interpreter/results.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {
namespace {

/// The two runs share one result unless their operands differ, or the real kernel departs from PyTorch.
class BothWays {
 public:
  explicit BothWays(CallStep& step) : step_(step), binding_(step.binding), kernel_(*step.callee.kernel) {}

  std::vector<Datum> run() {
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
      if (step_.state.measures_errors && reference[i].has_data()) measure(faithful[i], reference[i]);
    }
    return results;
  }

 private:
  [[nodiscard]] bool reads_only_weights() const {
    return kernel_.view && std::ranges::all_of(binding_.tensors, [](const BoundTensor& tensor) {
             return !tensor.datum || tensor.datum->is_weight;
           });
  }

  /// What PyTorch would make of this call's operands.
  [[nodiscard]] Tensors run_ideal(const Call& call) const {
    return compute_results(kernel_, call, reads_only_weights());
  }

  Tensors run_faithful() {
    try {
      if (!step_.is_past_failure) return run_as_real_kernel();
    } catch (const Refusal& refusal) {
      step_.report(refusal, nullptr, [&] { return step_.faults.refuses(refusal); });
      ideal_.reset();
    }
    step_.trigger = Trigger::input_values;
    return run_ideal(binding_.call);
  }

  Tensors run_as_real_kernel() {
    const Contract& contract = step_.callee.contract;
    const bool keeps_stale_bytes =
        certain_quirk(contract, binding_.call) != nullptr || step_.uncleared_leftovers() != nullptr;
    const std::optional<Shapes> wrong_sizes = step_.wrong_sizes();
    const bool is_misaddressed = !contract.assumptions.empty() && step_.addressed(without_data(binding_.call));
    step_.trigger = Trigger::input_values;
    Call::QuirkLog quirks{.active = contract.quirks};
    Call call = binding_.call;
    call.quirks = &quirks;
    if (wrong_sizes) {
      resize_results(call, *wrong_sizes);
      quirks.followed = &resizes_wrongly;
    }

    Tensors results;
    std::optional<Misaddressing> real;
    if (keeps_stale_bytes || is_misaddressed || wrong_sizes) {
      results = allocate_results(call, [&](std::size_t index, const Tensor& meta) {
        return step_.state.memory.stale_bytes(binding_.tensors[index].slot, meta);
      });
      call.has_old_results = true;
      real = misaddress(contract, call);
      run_body(kernel_, real ? real->call : call);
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
    step_.report_wrong(real ? static_cast<const void*>(real->assumption) : quirk, [&] {
      Fault fault = real ? step_.faults.misaddresses(*real) : step_.faults.follows_quirk(*quirk);
      std::size_t i = 0;
      for (const BoundTensor& tensor : binding_.tensors) {
        if (!tensor.is_written) continue;
        fault.consequences.append_range(describe_difference(binding_.name_of(tensor), results[i], ideal[i]));
        ++i;
      }
      return fault;
    });
    ideal_ = std::move(ideal);
  }

  /// Right values from a broken assumption are either due to the shapes, or luck: made-up integers are all zero.
  void warn_if_hidden(const Misaddressing& real) {
    if (step_.state.prober.does_harm(kernel_, step_.callee.contract, binding_.call, *real.assumption) != true) return;
    step_.state.log.report(step_.key_for(real.assumption, FaultKey::Site::hidden_call), step_.instruction(),
                           FaultLog::Effect::none, [&] { return hidden_by_inputs(step_.faults.misaddresses(real)); });
  }

  bool measure(const Tensor& faithful, const Tensor& reference) {
    const Difference difference = compare_values(faithful, reference);
    step_.record.largest_error = std::max(step_.record.largest_error, difference.largest);
    return static_cast<bool>(difference);
  }

  /// On the reference run's own operands. Without data where it has none.
  Tensors run_reference() {
    Call call = binding_.reference_call();
    try {
      const bool is_known = std::ranges::all_of(binding_.tensors, [](const BoundTensor& tensor) {
        return !tensor.datum || tensor.datum->reference().has_data();
      });
      if (const auto shapes = is_known ? step_.infer(call) : std::nullopt) {
        resize_results(call, *shapes);
        return run_ideal(call);
      }
    } catch (const Refusal&) {
      step_.report_unchecked(
          "PyTorch would reject its operands, which the real runtime gets only through an earlier fault");
    }
    Tensors unknown = written_tensors(binding_.call);
    for (Tensor& tensor : unknown) tensor = without_data(tensor);
    return unknown;
  }

  CallStep& step_;
  const Binding& binding_;
  const Kernel& kernel_;
  std::optional<Tensors> ideal_;  ///< Set if the faithful results are wrong for their own operands.
};

}  // namespace

std::vector<Datum> run_both_ways(CallStep& step) { return BothWays(step).run(); }

}  // namespace dimscope
