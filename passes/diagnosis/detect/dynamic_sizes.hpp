#pragma once

#include <optional>
#include <vector>

#include "model/base/target.hpp"
#include "passes/snapshots/history.hpp"
#include "runtime/inputs.hpp"
#include "runtime/interpreter/fault.hpp"

namespace dimscope {

/// The least sizes of a traced method's inputs. Absent if the trace gives it none but the example's.
std::optional<InputSizes> least_input_sizes(const History& history, const Method& method);

/// The errors that a check finds at the least sizes, each saying so. A .pte has only bounds, and does not say which
/// dims are dynamic: without `least` we look for small sizes that fit, and it is a fault if none do.
std::vector<Fault> check_small_sizes(const Program& program, const Method& method, const Target& target,
                                     const std::optional<InputSizes>& least);

/// The errors among what a check or a run found at these sizes, each saying so.
std::vector<Fault> errors_at_sizes(std::vector<Fault> faults, const InputSizes& sizes);

}  // namespace dimscope
