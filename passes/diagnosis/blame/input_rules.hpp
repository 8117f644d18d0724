#pragma once

#include <optional>
#include <vector>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/program_source.hpp"
#include "passes/snapshots/exported_sizes.hpp"

// Faults that the inputs bring about, and no pass or backend.

namespace dimscope {

/// Makes the breach the cause of each refusal that is due to sizes. If there is none, it is an error of its own.
void blame_breach(std::vector<Finding>& findings, const SizeBreach& breach);

/// Names the inputs whose values reach the indices of each call that refuses a value.
void blame_input_values(std::vector<Finding>& findings, const Scene& scene);

/// For a bare .pte that works at its bounds and refuses the given sizes, which the export may not have allowed.
void blame_input_sizes(std::vector<Finding>& findings);

/// Blames the pass that fixed a dynamic size for each refusal that is due to sizes.
void blame_freezing(std::vector<Finding>& findings, const History& history, const Freezing& freezing);

}  // namespace dimscope
