#pragma once

#include <vector>

#include "model/finding.hpp"
#include "passes/blame/scene.hpp"

namespace dimscope {

/// Gives the runtime's findings their node, source line, cause and next step. Those that share a cause become one: the
/// first, with the others as its consequences. `findings` are sorted, and stay so.
void attach_causes(std::vector<Finding>& findings, Scene& scene);

/// Makes one error of all that blame the same step. `findings` are sorted, and stay so.
void merge_errors_by_step(std::vector<Finding>& findings);

}  // namespace dimscope
