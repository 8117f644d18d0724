#pragma once

#include <functional>
#include <string_view>

#include "passes/snapshots/computed.hpp"

namespace dimscope {

/// Runs a branch or a loop body.
using GraphCaller = std::function<ComputedList(const Graph&, ComputedList arguments)>;

/// The results of a higher-order operator: cond, map, scan, or a block that only sets a mode. Fails for any other.
ComputedList run_control_flow(std::string_view target, const ComputedList& arguments, const GraphCaller& call);

}  // namespace dimscope
