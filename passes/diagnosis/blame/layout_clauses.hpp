#pragma once

#include "model/base/target.hpp"
#include "model/graph/graph.hpp"
#include "passes/meta/infer.hpp"

namespace dimscope {

/// Whether the target would refuse an Edge node, or get it wrong, for the dim orders that it and its operands have.
/// False where we cannot tell.
bool breaks_a_layout_clause(const Node& node, const NodeLookup& find, const Target& target);

}  // namespace dimscope
