#pragma once

#include <optional>

#include "model/finding.hpp"
#include "model/graph/graph.hpp"

namespace dimscope {

/// A warning if the graph, or one inside it, has a dropout that drops.
std::optional<Finding> check_training_mode(const Graph& graph);

}  // namespace dimscope
