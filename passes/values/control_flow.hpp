#pragma once

#include <functional>
#include <string_view>

#include "passes/values/result.hpp"

namespace dimscope {

/// Runs a branch or a loop body.
using GraphCaller = std::function<NodeResults(const Graph&, NodeResults arguments)>;

/// The results of a higher-order operator: cond, map, scan, or a block that only sets a mode. Fails for any other.
NodeResults run_control_flow(std::string_view target, const NodeResults& arguments, const GraphCaller& call);

}  // namespace dimscope
