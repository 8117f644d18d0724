#pragma once

#include <string_view>

#include "runtime/graphs/node_call.hpp"

// Operators that graphs hold and the runtime has no kernel for: sort; torchao's affine quantization, which a backend or
// a fusion takes out before the program is written; and the backends' own.

namespace dimscope {

/// An operator that is no kernel of the runtime. It has no contract, and makes its own results.
using GraphOperator = Tensors (*)(const Call&);

bool is_graph_operator(std::string_view target);

/// The node's own arguments serve as the schema, since these operators' differ from version to version.
Tensors compute_graph_operator(const Node& node, const ArgResolver& resolve);

}  // namespace dimscope
