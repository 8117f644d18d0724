#pragma once

#include <vector>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/bisection.hpp"
#include "passes/diagnosis/detect/traced_compile.hpp"

namespace dimscope {

/// A finding for each of the bisection's `changes`, and one `unchecked` if we cannot tell whether there are more.
/// `emitted` is null for a lane that has no program.
std::vector<Finding> value_findings(const Audit& audit, Bisection& bisection, const std::vector<ValueChange>& changes,
                                    const Emitted* emitted);

/// Whether the finding is an error of that kind.
inline bool changes_values(const Finding& finding) {
  return finding.kind == FindingKind::value_changed && finding.severity == Severity::error;
}

}  // namespace dimscope
