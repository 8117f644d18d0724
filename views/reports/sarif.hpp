#pragma once

#include <string>

#include "model/diff/comparison.hpp"
#include "views/reports/report.hpp"

namespace dimscope {

/// SARIF 2.1.0, for code scanning: a result for each finding, at the user's line if that is known and else at the file.
std::string report_sarif(const Report& report);

/// A note for each node that differs. `file` stands in for unknown source lines.
std::string comparison_sarif(const Comparison& comparison, const std::string& file);

}  // namespace dimscope
