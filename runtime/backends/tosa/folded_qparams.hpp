#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::tosa {

/// FoldAndAnnotateQParamsPass, which Cortex-M uses too, takes the dequantize before a node and the quantize after it
/// into the node's meta. This puts them back. A node that only moves codes about, or that later passes have brought to
/// int32, computes on the codes themselves, whatever its meta says. Null if nothing is folded.
GraphPtr unfold_qparams(const Graph& graph, const Pipeline& pipeline);

}  // namespace dimscope::tosa
