#pragma once

#include <vector>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/audit.hpp"
#include "passes/diagnosis/detect/bisection.hpp"
#include "passes/diagnosis/detect/stored_constants.hpp"

namespace dimscope {

/// A finding for each pass of the lane that changes the results, and one `unchecked` if we cannot tell.
/// `emitted` is null for a lane that has no program.
std::vector<Finding> value_findings(const Audit& audit, Bisection& bisection, const Emitted* emitted);

/// Whether the finding is an error of that kind.
bool changes_values(const Finding& finding);

}  // namespace dimscope
