#pragma once

#include <cstddef>
#include <vector>

#include "model/base/target.hpp"
#include "model/finding.hpp"
#include "passes/diagnosis/detect/program_source.hpp"

namespace dimscope {

/// Gives the runtime's findings their node, source line, cause and next step. Those that share a cause become one: the
/// first, with the others as its consequences. `findings` are sorted, and stay so.
void attach_causes(std::vector<Finding>& findings, Scene& scene, const Target& target);

/// Gives a refusal that has no pass yet to the link after which PyTorch would reject the graph too.
void blame_for_refusal(std::vector<Finding>& findings, const Audit& audit, std::size_t link);

}  // namespace dimscope
