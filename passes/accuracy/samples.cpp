#include "passes/accuracy/samples.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/base/text.hpp"
#include "passes/accuracy/partial_run.hpp"
#include "passes/snapshots/exported_sizes.hpp"
#include "passes/snapshots/trial_inputs.hpp"

namespace dimscope {
namespace {

std::vector<const Node*> exported_inputs(const History& history) {
  return user_inputs(history.snapshot(exported_snapshot(history)));
}

/// Numpy's floats are float64 unless it is told otherwise, and it has no bfloat16.
std::optional<OptionalArrays> as_exported(OptionalArrays inputs, const History& history) {
  for (auto&& [input, node] : std::views::zip(inputs, exported_inputs(history))) {
    const TensorVal* val = node->val.tensor();
    if (val == nullptr) continue;
    if (!input || input->sizes.size() != val->sizes.size()) return std::nullopt;
    if (is_floating(input->dtype) && is_floating(val->dtype) && input->dtype != val->dtype) {
      input = to_array(contiguous(to_tensor(*input), val->dtype));
    }
    if (input->dtype != val->dtype) return std::nullopt;
  }
  return inputs;
}

/// How many calls the batch holds, by its first input that is longer than the example's.
std::int64_t count_calls(const OptionalArrays& batch, const History& history) {
  for (const auto& [input, node] : std::views::zip(batch, exported_inputs(history))) {
    const TensorVal* val = node->val.tensor();
    if (val == nullptr || val->sizes.empty() || val->sizes[0] == 0) continue;
    if (input->sizes[0] > val->sizes[0]) {
      return input->sizes[0] % val->sizes[0] == 0 ? input->sizes[0] / val->sizes[0] : 0;
    }
  }
  return 0;
}

OptionalArrays call_number(std::int64_t call, std::int64_t calls, OptionalArrays batch, const History& history) {
  for (auto&& [input, node] : std::views::zip(batch, exported_inputs(history))) {
    const TensorVal* val = node->val.tensor();
    if (val == nullptr || val->sizes.empty() || input->sizes[0] != calls * val->sizes[0]) continue;
    input = to_array(to_tensor(*input).sliced(0, call * val->sizes[0], val->sizes[0]));
  }
  return batch;
}

}  // namespace

Batch batch_of(OptionalArrays inputs) {
  return {.read = [inputs = std::move(inputs)] { return inputs; }};
}

std::vector<OptionalArrays> calls_in(const OptionalArrays& batch, const History& history) {
  const auto typed = batch.size() == exported_inputs(history).size() ? as_exported(batch, history) : std::nullopt;
  if (!typed) return {};
  if (!first_breach(history, sizes_in(*typed))) return {*typed};
  std::vector<OptionalArrays> calls;
  const std::int64_t count = count_calls(*typed, history);
  for (std::int64_t call = 0; call < count; ++call) {
    calls.push_back(call_number(call, count, *typed, history));
    if (first_breach(history, sizes_in(calls.back()))) return {};
  }
  return calls;
}

std::string describe_misfit(const OptionalArrays& batch, const History& history) {
  const auto describe = [](const auto& tensor) {
    return fmt::format("{} {}", name_of(tensor.dtype), format_sizes(tensor.sizes));
  };
  std::vector<std::string> given;
  std::vector<std::string> wanted;
  for (const std::optional<Array>& input : batch) {
    if (input) given.push_back(describe(*input));
  }
  for (const Node* input : exported_inputs(history)) {
    if (input->val.tensor() != nullptr) wanted.push_back(describe(*input->val.tensor()));
  }
  return fmt::format("it holds {}, and the model was exported for {}", listed(given), listed(wanted));
}

Samples choose_samples(const QuantizedModel& model, std::vector<Batch> given) {
  constexpr std::size_t most_calls = 32;
  if (!given.empty()) return {SampleSource::given, std::move(given)};
  const History& history = *model.history;
  Samples samples{SampleSource::calibration};
  for (std::size_t i = 0; model.calibration != nullptr && i < model.calibration->batches.size(); ++i) {
    for (OptionalArrays& call : calls_in(model.calibration->batches[i], history)) {
      if (samples.batches.size() < most_calls) samples.batches.push_back(batch_of(std::move(call)));
    }
  }
  if (!samples.batches.empty()) return samples;
  const Example* example = example_of(history.trace(), history.lane());
  if (example == nullptr || calls_in(example->inputs, history).empty()) throw CannotJudge("the trace holds no inputs");
  return {SampleSource::example, {batch_of(example->inputs)}};
}

}  // namespace dimscope
