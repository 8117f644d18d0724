#pragma once

#include <cstddef>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/audit.hpp"

namespace dimscope {

/// The error for a step that raised. Where an earlier pass left the graph in a state that the step could not take, that
/// pass is blamed and the exception is the consequence. `audit` is of the step's lane.
Finding explain_failure(const Audit& audit, std::size_t step);

}  // namespace dimscope
