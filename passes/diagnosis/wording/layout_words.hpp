#pragma once

#include "model/finding.hpp"
#include "passes/diagnosis/detect/program_source.hpp"

namespace dimscope {

/// Words the finding's cause and next step, and points it at the origin's pass and node if a pass is to blame.
void tell_layout_story(Finding& finding, const Origin& origin, const Scene& scene);

}  // namespace dimscope
