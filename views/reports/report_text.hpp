#pragma once

#include <string>

#include "model/finding.hpp"
#include "views/reports/report.hpp"

namespace dimscope {

/// One finding as a compiler would print it: the message, the operands, the rule, the cause, the place, the next step.
std::string finding_text(const Finding& finding, bool names_method = false);

/// The same without the severity in front.
std::string finding_body(const Finding& finding, bool names_method = false);

/// Errors and warnings in full, notes a line each, then the verdict.
std::string report_text(const Report& report);

}  // namespace dimscope
