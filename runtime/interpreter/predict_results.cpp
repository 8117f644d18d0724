#include <algorithm>
#include <utility>

#include "runtime/interpreter/call_step.hpp"
#include "runtime/interpreter/results.hpp"

namespace dimscope {
namespace {

void predict_faults(CallStep& step) {
  const Call& call = step.binding.call;
  const Contract& contract = step.callee.contract;
  const Quirk* quirk = step.binding.numbers != Certainty::unknown ? certain_quirk(contract, call) : nullptr;
  if (quirk == nullptr) quirk = step.uncleared_leftovers();
  if (quirk == nullptr && step.has_sizes && step.wrong_sizes()) quirk = &resizes_wrongly;
  if (quirk != nullptr) return step.report_wrong(quirk, [&] { return step.faults.follows_quirk(*quirk); });

  const auto real = step.addressed(call);
  if (!real) return;
  const std::optional<bool> does_harm =
      step.state.prober.does_harm(*step.callee.kernel, contract, call, *real->assumption);
  if (!does_harm) {
    step.report_unchecked(
        fmt::format("it {}, and only a run can tell whether that matters here", real->assumption->text));
  } else if (*does_harm) {
    step.report_wrong(real->assumption, [&] { return step.faults.misaddresses(*real); });
  }
}

bool reads_only_first_argument(const Binding& binding) {
  const BoundTensor& first = binding.tensors.front();
  const bool has_one_operand = std::ranges::count(binding.tensors, false, &BoundTensor::is_written) == 1;
  return has_one_operand && first.datum && first.parameter == 0 && first.item < 0;
}

/// Misplaced values stay so through an elementwise kernel, and a reduction may not care where they are.
void follow_misplacement(CallStep& step, Datum& result) {
  const auto misplacement = step.binding.shared_misplacement();
  if (!misplacement) return;
  const Kernel& kernel = *step.callee.kernel;
  const std::int64_t count = element_count(misplacement->sizes);
  if (kernel.is_pointwise) {
    if (result.faithful.numel() == count && counts_as_contiguous(result.faithful)) result.misplacement = misplacement;
  } else if (reads_only_first_argument(step.binding) && result.faithful.numel() < count &&
             step.state.prober.absorbs(kernel, step.binding.call, *misplacement)) {
    step.taint = Taint::none;
  }
}

}  // namespace

std::vector<Datum> predict_results(CallStep& step) {
  if (step.state.with_data && step.record.status == InstructionStatus::ok) {
    step.record.status = InstructionStatus::unchecked;
  }
  if (!step.is_past_failure && !step.state.only_sizes) predict_faults(step);
  std::vector<Datum> results;
  for (Tensor& out : written_tensors(step.binding.call)) {
    results.push_back({.faithful = out.has_data() ? without_data(out) : std::move(out)});
  }
  const bool passes_fault_on = step.taint != Taint::none && step.taint == step.binding.taint;
  if (passes_fault_on && !results.empty() && !step.state.only_sizes) follow_misplacement(step, results.front());
  return results;
}

}  // namespace dimscope
