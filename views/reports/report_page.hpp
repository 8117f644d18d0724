#pragma once

#include <string>

#include "views/reports/page.hpp"
#include "views/reports/report.hpp"

namespace dimscope {

/// The verdict, then each finding with a drawing of the graph round it, the blamed pass's diff and the val and spec of
/// the nodes concerned.
page::Page report_page(const Report& report);

/// The whole graph that the first finding is in, or else the last graph, with the findings marked.
std::string report_svg(const Report& report);

}  // namespace dimscope
