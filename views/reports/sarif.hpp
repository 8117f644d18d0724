#pragma once

#include <string>

#include "model/diff/comparison.hpp"
#include "views/reports/report.hpp"

namespace dimscope {

/// SARIF 2.1.0, for code scanning: a result for each finding, at the user's line if that is known and else at the file.
std::string report_sarif(const Report& report);

/// One result for each changed node.
std::string comparison_sarif(const Comparison& comparison);

}  // namespace dimscope
