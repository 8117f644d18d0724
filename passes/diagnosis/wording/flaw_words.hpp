#pragma once

#include <vector>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/audit.hpp"

namespace dimscope {

/// Warnings: one for each pass and kind of flaw that it left. A call that no retrace accepts counts as a stale val.
std::vector<Finding> defect_findings(const Audit& audit);

/// The finding for `defect` and the others of its kind that the same link left.
Finding defect_finding(const Audit& audit, const Defect& defect);

/// Makes the defect the cause of another finding.
void blame_defect(Finding& finding, const Audit& audit, const Defect& defect);

/// Notes: one for each pass that gave some operand another dim order.
std::vector<Finding> layout_notes(const Audit& audit);

}  // namespace dimscope
