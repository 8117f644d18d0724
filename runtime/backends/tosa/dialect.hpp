#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::tosa {

/// Brings the `tosa::` nodes of a snapshot to the form that the specification has, with their zero points and their
/// channels last, and says what Arm's passes leave understood of layouts. Null if there is nothing to say.
GraphPtr spell_out_dialect(const Graph& graph, const Pipeline& pipeline);

/// The order in which the blob has a node's dims.
DimOrder order_in_blob(const Node& node);

}  // namespace dimscope::tosa
