#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "passes/accuracy/quantized_model.hpp"
#include "passes/snapshots/evaluator.hpp"

namespace dimscope {

/// The inputs of one call, or of several stacked along their first dim. They are read when needed, and not kept.
struct Batch {
  std::string name;
  std::function<OptionalArrays()> read;
};

/// Of inputs that are in memory already.
Batch batch_of(OptionalArrays inputs);

enum class SampleSource : std::uint8_t { example, calibration, given };

/// What a model's accuracy is judged on.
struct Samples {
  SampleSource source = SampleSource::example;
  std::vector<Batch> batches;
};

/// The given batches; else the calibration's, if the export takes them; else the example. Throws CannotJudge.
Samples choose_samples(const QuantizedModel& model, std::vector<Batch> given);

/// The batch as the export takes it: whole, or cut along its first dim. Empty if it takes neither.
std::vector<OptionalArrays> calls_in(const OptionalArrays& batch, const History& history);

/// "it holds float32 [2,4], and the model was exported for float32 [1,3]".
std::string describe_misfit(const OptionalArrays& batch, const History& history);

}  // namespace dimscope
