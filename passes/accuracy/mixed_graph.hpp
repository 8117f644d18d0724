#pragma once

#include <optional>
#include <vector>

#include "passes/accuracy/partial_run.hpp"
#include "passes/accuracy/quantized_model.hpp"

namespace dimscope {

/// A quantized model, lowered for inputs of certain sizes, in which any layers can be put back into float.
class MixedGraph {
 public:
  MixedGraph(const QuantizedModel& model, const OptionalArrays& inputs);

  /// `own_ranges` has the float values' range at each site, which a tensor gets once it need not share a scale.
  [[nodiscard]] Nodes nodes(const LayerSet& in_float, std::span<const Interval> own_ranges = {}) const;

  /// The user's outputs in one form of the graph.
  [[nodiscard]] Argument::List outputs(const Nodes& nodes) const;
  /// Whether the lowering has left that node of the model.
  [[nodiscard]] bool has(NodeId id) const { return lowered_->find(id) != nullptr; }
  /// For a dequantize node, the node that has the same values unrounded. Any other is its own.
  [[nodiscard]] NodeId unrounded(NodeId id) const;

  /// See `compute_part`. Keeps what it computes in `kept`, if given, and then the dequantized weights for good.
  std::vector<std::optional<Tensor>> compute(const Nodes& nodes, const OptionalArrays& inputs,
                                             const Argument::List& wanted, const KeptRun* earlier = nullptr,
                                             KeptRun* kept = nullptr);

 private:
  /// One node's reading of a rounded tensor.
  struct Reading {
    std::size_t reader = 0;  ///< Its position.
    NodeId dequantize{};
    std::vector<LayerId> askers;
  };

  void note_readings(std::size_t position);
  [[nodiscard]] std::optional<LayerId> asker_for(const Node& reader) const;
  void unshare(Nodes& nodes, const Levels& shared, std::span<const Interval> own_ranges) const;

  const QuantizedModel& model_;
  GraphPtr lowered_;
  Nodes nodes_;  ///< The float weights, and then the lowered graph's.
  std::unordered_map<NodeId, NodeId> source_of_;
  std::vector<Reading> readings_;
  std::optional<KeptRun> weights_;
};

}  // namespace dimscope
