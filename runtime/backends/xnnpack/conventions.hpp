#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::xnnpack {

/// See Backend::spell_out: fused activations, and operands that are not in the layout that their reader expects.
GraphPtr spell_out(const Graph& graph, const Pipeline& pipeline);

}  // namespace dimscope::xnnpack
