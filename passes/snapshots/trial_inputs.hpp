#pragma once

#include <optional>
#include <vector>

#include "passes/snapshots/evaluator.hpp"
#include "passes/snapshots/history.hpp"
#include "runtime/inputs.hpp"

// The inputs that a lane's graphs are compared on.

namespace dimscope {

/// The example inputs of the lane's last export. Null if the trace has none.
const Example* example_of(const Trace& trace, LaneId lane);

/// Whether the lane's graphs take these dtypes and sizes. A dynamic dim takes any size.
bool fits(const OptionalArrays& inputs, const History& history);

/// Sets of seeded normal floats: of either sign so as to take both sides of a branch, and with other sizes where they
/// are dynamic. Inputs that are no floats stay as in the example.
std::vector<OptionalArrays> made_up_trials(const History& history);

/// The example, cut down to the least sizes that it was exported for. Absent if it has those already.
std::optional<OptionalArrays> least_example(const History& history);

/// Without those that are neither a tensor nor a number, which a call of the program leaves out.
Inputs as_program_inputs(const OptionalArrays& arrays);

/// None for what is neither a tensor nor a number.
std::vector<Dims> sizes_in(const OptionalArrays& arrays);

bool same_arrays(const OptionalArrays& a, const OptionalArrays& b);

}  // namespace dimscope
