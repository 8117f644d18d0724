#pragma once

#include <optional>

#include "model/finding.hpp"
#include "views/facts/subject.hpp"
#include "views/reports/page.hpp"

namespace dimscope {

/// Each pass that changed something, and the program, with the findings marked.
page::Explorer explore(const Subject& subject, const Diagnosis& diagnosis);

/// Where the explorer shows the finding. Absent if it is of another method, or of no graph.
std::optional<page::Spot> spot_of(const Subject& subject, const Finding& finding);

}  // namespace dimscope
