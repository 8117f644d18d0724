#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "passes/accuracy/measures.hpp"
#include "passes/accuracy/mixed_graph.hpp"
#include "passes/accuracy/samples.hpp"

namespace dimscope {

using Outputs = std::vector<std::optional<Tensor>>;

/// In decibels.
struct LayerFigures {
  double gain = 0;                 ///< Of one output, if this layer alone stays in float.
  std::optional<double> own_sqnr;  ///< Of its result, if it alone is quantized.
  std::optional<double> sqnr;      ///< Of its result in the quantized model.
};

/// Holds forms of a quantized model against the float one. Each question is one pass over the samples, of which only
/// one is in memory at a time. All throw CannotJudge.
class Study {
 public:
  /// Told how far the present question has come, from 0 to 1. Returning false cancels it.
  using Progress = std::function<bool(double done, std::string_view activity)>;

  Study(const QuantizedModel& model, const Samples& samples, Progress progress);

  std::vector<OutputAccuracy> judge(const LayerSet& in_float, std::string_view activity);
  /// Of what `run` gives, whose last outputs are the user's. Absent as soon as that is.
  std::optional<std::vector<OutputAccuracy>> judge(
      const std::function<std::optional<Outputs>(const OptionalArrays&)>& run, std::string_view activity);

  /// One for each site.
  const std::vector<RoundingProfile>& profiles();
  std::vector<LayerFigures> weigh(std::span<const LayerId> layers, std::size_t output);

  /// Known after any question.
  [[nodiscard]] std::size_t call_count() const { return call_count_; }

 private:
  struct LayerNoise {
    Noise output;
    Noise own;
    Noise so_far;
  };

  /// Stops early if `visit` returns false.
  void for_each_call(std::string_view activity, const std::function<bool(const OptionalArrays&)>& visit);
  void report(double of_call) const;
  Outputs float_outputs(const OptionalArrays& inputs);
  Outputs remembered(Outputs reference);
  KeptRun kept_run(const LayerSet& in_float, const OptionalArrays& inputs);
  std::vector<Interval> own_ranges(const LayerSet& in_float);

  const QuantizedModel& model_;
  const Samples& samples_;
  Progress progress_;
  std::optional<MixedGraph> graph_;
  std::vector<Dims> sizes_;          ///< Those that `graph_` is for.
  std::vector<Outputs> references_;  ///< The float model's outputs for the first calls.
  std::int64_t reference_elements_ = 0;
  std::vector<RoundingProfile> profiles_;

  std::string_view activity_;
  std::size_t call_ = 0;
  std::size_t call_count_ = 0;
  double done_ = 0;
  double share_of_call_ = 1;
};

}  // namespace dimscope
