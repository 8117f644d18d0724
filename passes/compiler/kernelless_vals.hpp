#pragma once

#include <optional>

#include "passes/meta/infer.hpp"

namespace dimscope {

/// The val of a Core ATen operator that ExecuTorch compiles but has no kernel for, such as a 3-D pool. Meta inference
/// gets its sizes from kernels, so it does not know these. Absent for any other operator.
std::optional<Val> kernelless_val(const Node& node, const NodeLookup& find, Release release);

}  // namespace dimscope
