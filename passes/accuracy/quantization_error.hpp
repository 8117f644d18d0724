#pragma once

#include <vector>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/bisection.hpp"

namespace dimscope {

/// A note for each step that quantizes the model, with the error that it adds at each node.
std::vector<Finding> quantization_notes(Bisection& bisection);

}  // namespace dimscope
