#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "passes/accuracy/measures.hpp"
#include "passes/accuracy/samples.hpp"

namespace dimscope {

/// In decibels: below the first the model is broken, and below the second in doubt.
inline constexpr double broken_sqnr = 6;
inline constexpr double sound_sqnr = 20;

/// One of the tensors that a layer has rounded.
struct RoundedTensor {
  enum class Role : std::uint8_t { input, weight, output };

  Role role = Role::input;
  std::string name;
  std::optional<Levels> levels;
  std::optional<Interval> observed;
  RoundingProfile profile;
};

/// Why a layer loses accuracy, from the most telling to the least.
enum class Reason : std::uint8_t { never_calibrated, outlier_in_weight, shared_scale, clipped, wide_range, rounding };

struct LayerAccuracy {
  std::string module;
  Node node;
  std::size_t position = 0;        ///< Among the layers, in graph order.
  double gain = 0;                 ///< Of the worst output, if this layer alone stays in float.
  std::optional<double> own_sqnr;  ///< Of its result, on exact inputs.
  std::optional<double> sqnr;      ///< Of its result, with the error of all before it.
  std::vector<RoundedTensor> tensors;
  Reason reason = Reason::rounding;
  std::size_t worst_tensor = 0;  ///< The one that the reason is about.
};

/// What to leave in float.
struct FloatPlan {
  std::vector<std::string> modules;
  double sqnr = 0;  ///< Of the worst output, with them in float.

  // How to say so. A model can go through both a quantizer and `quantize_`.
  Exclusion exclusion = Exclusion::unknown;
  std::vector<std::string> for_quantizer;
  std::vector<std::string> for_filter_fn;  ///< By their names in the model that `quantize_` was given.
  bool has_filter_fn = false;
};

/// The quantized graph with some modules in float.
struct FloatTrial {
  FloatPlan plan;
  std::vector<OutputAccuracy> outputs;
};

/// A quantized model against the float one.
struct Accuracy {
  SampleSource source = SampleSource::example;
  std::size_t calls = 0;
  /// The scales were calibrated on data that we lack, and the example may be nothing like it.
  bool may_be_dummy = false;
  bool is_of_program = false;  ///< Else of the quantized graph, since we cannot run the program.
  std::size_t unknown_weights = 0;

  std::vector<OutputAccuracy> outputs;
  std::size_t worst_output = 0;
  std::optional<double> least_sqnr;  ///< What the user asked for.

  /// Greatest gain first. Unless it is ranked, only the likeliest are here, and only if accuracy is lost.
  std::vector<LayerAccuracy> layers;
  bool is_ranked = false;
  std::optional<FloatPlan> plan;  ///< If it is ranked, and some set of modules reaches the goal.

  StepId step;                       ///< After which the graph has the layers' nodes.
  std::optional<LinkId> conversion;  ///< Absent where `quantize_` did it all.
  SourceLine quantized_at;           ///< The call of that.

  [[nodiscard]] double sqnr() const { return outputs[worst_output].sqnr.value_or(most_decibels); }
  [[nodiscard]] double goal() const { return least_sqnr.value_or(sound_sqnr); }
};

using AccuracyPtr = std::shared_ptr<const Accuracy>;

struct AccuracyRequest {
  std::vector<Batch> batches;
  std::optional<double> least_sqnr;
  bool ranks_layers = false;
};

}  // namespace dimscope
