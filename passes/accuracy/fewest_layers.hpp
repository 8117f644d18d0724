#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "passes/accuracy/quantized_model.hpp"

namespace dimscope {

/// The fewest layers that we find to suffice: the shortest start of any of the orders that does, less what it can do
/// without. Each order has the same layers. Absent if all of them do not suffice.
std::optional<std::vector<LayerId>> fewest_layers(std::span<const std::vector<LayerId>> orders,
                                                  const std::function<bool(std::span<const LayerId>)>& suffices);

}  // namespace dimscope
