#pragma once

#include <utility>
#include <vector>

#include "model/base/target.hpp"
#include "model/program/dataflow.hpp"
#include "model/program/program.hpp"

namespace dimscope {

/// The dim order in which each instruction is to see each of its tensors.
struct LayoutChoice {
  std::vector<std::vector<std::pair<ValueIndex, DimOrder>>> orders;  ///< One for each instruction.
  /// For each value, the tensor that it names: itself, unless it is an in-place operator's result.
  std::vector<ValueIndex> tensor_of;
};

/// Orders in which every instruction works, and which need the fewest layout copies between them. Inputs, outputs and
/// buffers keep theirs; a weight costs nothing in any order.
LayoutChoice choose_layouts(const Program& program, const Method& method, const Dataflow& flow, const Target& target);

}  // namespace dimscope
