#pragma once

#include "passes/accuracy/accuracy.hpp"

namespace dimscope {

/// Fills in the layer's tensors, and why it loses accuracy. `profiles` has one entry for each of the model's sites.
LayerAccuracy examine_layer(const QuantizedModel& model, LayerId layer, const std::vector<RoundingProfile>& profiles,
                            const std::optional<DeadChannels>& dead);

/// Of the tensor that the reason is about.
double worst_sqnr(const LayerAccuracy& layer);

}  // namespace dimscope
