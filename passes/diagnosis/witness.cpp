#include "passes/diagnosis/witness.hpp"

#include <algorithm>

#include "passes/snapshots/disagreement.hpp"
#include "runtime/tensor/refusal.hpp"

namespace dimscope {
namespace {

bool is_unchecked(const Fault& fault) { return fault.kind == FindingKind::unchecked; }

bool is_refusal(Verdict verdict) { return verdict == Verdict::error || verdict == Verdict::abort; }

Evaluation as_evaluation(const auto& arrays) {
  Evaluation evaluation;
  for (const auto& array : arrays) evaluation.outputs.push_back(std::optional<Array>(array).transform(to_tensor));
  return evaluation;
}

void withdraw_errors(Prediction& prediction) {
  std::erase_if(prediction.faults, [](const Fault& fault) { return fault.severity == Severity::error; });
  prediction = {.faults = std::move(prediction.faults)};
}

Hearing hear_failure(const Testimony& testimony, Prediction& prediction) {
  const bool needs_more = std::ranges::any_of(prediction.faults, is_unchecked) ||
                          testimony.error_code == static_cast<int>(ErrorCode::operator_missing);
  const bool is_of_loading = testimony.outcome == Testimony::Outcome::failed_to_load;
  if (is_refusal(prediction.verdict) && prediction.error_code == testimony.error_code) return {.counts = true};
  if (is_of_loading && needs_more) return {};

  Hearing hearing{.counts = true};
  if (prediction.verdict != Verdict::unknown) hearing.overruled = prediction.verdict;
  // A fault that we foresaw may well be behind it, and has a cause to show.
  if (prediction.verdict == Verdict::unknown) std::erase_if(prediction.faults, is_unchecked);
  const std::string outcome =
      testimony.error_code ? "fails with " + describe_error_code(*testimony.error_code) : "dies";
  prediction.faults.insert(prediction.faults.begin(),
                           Fault{{.kind = is_of_loading ? FindingKind::load_refused : FindingKind::kernel_refuses,
                                  .severity = Severity::error,
                                  .message = fmt::format("the installed runtime {} while it {} the method: {}", outcome,
                                                         is_of_loading ? "loads" : "runs", testimony.message),
                                  .error_code = testimony.error_code},
                                 Broken::in_the_witness});
  prediction.verdict = testimony.error_code ? Verdict::error : Verdict::abort;
  prediction.error_code = testimony.error_code;
  prediction.instruction.reset();
  return hearing;
}

}  // namespace

Hearing hear_witness(const Testimony& testimony, Prediction& prediction, const std::vector<Array>& outputs,
                     const ModelResults& model, const Tolerance& tolerance) {
  if (testimony.outcome != Testimony::Outcome::ran) return hear_failure(testimony, prediction);
  const Evaluation real = as_evaluation(testimony.results);
  const auto differs_from = [&](const Evaluation& other, std::size_t count) {
    return first_disagreement(real, other, count, tolerance).has_value();
  };
  const bool is_right = !model.results.obstacle && !differs_from(model.results, model.output_count);
  if (prediction.verdict == Verdict::wrong && !is_right) return {.counts = true};

  Hearing hearing{.counts = true};
  const bool is_as_predicted =
      prediction.verdict == Verdict::ok && !differs_from(as_evaluation(outputs), outputs.size());
  if (is_as_predicted) return hearing;
  if (prediction.verdict != Verdict::unknown && !(prediction.verdict == Verdict::ok && is_right)) {
    hearing.overruled = prediction.verdict;
  }
  std::erase_if(prediction.faults, is_unchecked);
  withdraw_errors(prediction);
  for (const std::optional<Array>& result : testimony.results) {
    if (result) hearing.outputs.push_back(*result);
  }
  return hearing;
}

}  // namespace dimscope
