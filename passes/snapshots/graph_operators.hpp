#pragma once

#include <string_view>

#include "passes/meta/node_call.hpp"

// Operators that graphs hold and the runtime has no kernel for: sort, and torchao's affine quantization, which a
// backend or a fusion takes out before the program is written.

namespace dimscope {

bool is_graph_operator(std::string_view target);

/// What PyTorch computes for such a node.
Tensors compute_graph_operator(const Node& node, const ArgResolver& resolve);

}  // namespace dimscope
