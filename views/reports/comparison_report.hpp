#pragma once

#include <string>

#include "model/diff/comparison.hpp"
#include "views/facts/diff_overview.hpp"
#include "views/reports/report.hpp"

namespace dimscope {

/// `overview` may be null.
std::string render_comparison(const Comparison& comparison, const DiffOverview* overview, ReportFormat format);

/// The outcome as one sentence: "They part after MemoryFormatOpsPass", "No difference".
std::string comparison_sentence(const Comparison& comparison);

}  // namespace dimscope
