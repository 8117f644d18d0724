#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "passes/snapshots/history.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {

struct Layer;
struct Site;
using LayerId = TypedIndex<Layer>;
using SiteId = TypedIndex<Site>;

/// One tensor that is rounded: a weight, or an activation on its way through quantize and dequantize nodes.
struct Site {
  NodeId dequantize{};  ///< The first. Each reader may have a copy of its own.
  std::string name;     ///< Of what is rounded.
  bool is_weight = false;
  bool is_output = false;              ///< The model returns it.
  std::optional<Tensor> float_weight;  ///< Where the graph holds only the codes.
  std::optional<Levels> levels;        ///< Where one fixed scale serves for all of it.
  std::optional<Interval> observed;    ///< In calibration.
  std::optional<LayerId> maker;        ///< The layer that has it quantized as its result.
};

/// One module's own quantized operators, with those that are fused to them.
struct Layer {
  std::string module;
  const Node* node = nullptr;
  NodeId end{};  ///< Gives its result.
  std::vector<SiteId> sites;
  std::optional<Levels> joined;  ///< The scale that it makes several inputs share, as a concatenation does.
  const FloatWeight* replaced = nullptr;
};

/// Asks for the roundings that a quantizer puts on the model's inputs and outputs themselves.
inline constexpr LayerId no_layer(std::numeric_limits<std::int32_t>::max());

/// The layers that are in float.
struct LayerSet {
  std::vector<bool> layers;
  bool has_ends = false;  ///< So are the model's inputs and outputs.

  [[nodiscard]] bool contains(LayerId layer) const { return layer == no_layer ? has_ends : layers[layer]; }
};

/// A quantized graph, seen as the float one with roundings in it. A tensor is rounded for a reader as long as the
/// reader or the tensor's maker is quantized, which is why one layer in float often loses only its weight's rounding.
struct QuantizedModel {
  const History* history = nullptr;
  SnapshotId at;
  std::optional<LinkId> conversion;  ///< The last step of a quantizer's.
  const Calibration* calibration = nullptr;
  Exclusion exclusion = Exclusion::unknown;

  std::vector<Site> sites;
  std::vector<Layer> layers;                       ///< In graph order.
  std::unordered_map<NodeId, SiteId> site_of;      ///< By dequantize node.
  std::unordered_map<NodeId, LayerId> asking_for;  ///< By operator: the layer that has its inputs quantized.
  std::size_t unknown_weights = 0;                 ///< Quantized ones whose float values the trace lacks.

  [[nodiscard]] const Graph& graph() const { return history->snapshot(at); }
  [[nodiscard]] auto layer_ids() const { return first_ids<LayerId>(layers.size()); }
  /// With every layer in float, or none.
  [[nodiscard]] LayerSet every_layer(bool in_float) const { return {std::vector(layers.size(), in_float), in_float}; }
  /// What is in float once the quantizer has been told to leave these out.
  [[nodiscard]] LayerSet excluding(std::span<const LayerId> left_out) const;
};

/// Absent if nothing was quantized. Throws CannotJudge if the trace lacks the float model.
std::optional<QuantizedModel> find_quantized_model(const History& history);

}  // namespace dimscope
