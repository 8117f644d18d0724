#pragma once

#include "model/finding.hpp"
#include "passes/diagnosis/detect/traced_compile.hpp"
#include "passes/diagnosis/value_check.hpp"

namespace dimscope {

/// Counts the compile's passes that changed a graph, and names those across which no values were compared.
void count_passes(Coverage& coverage, const TracedCompile& compile, const ValueReport& values);

/// The method's operators that we compute from what capture recorded of them, without their overloads.
std::vector<std::string> python_operators(const Program& program, const Method& method);

}  // namespace dimscope
