#pragma once

#include <vector>

#include "passes/diagnosis/blame/cause.hpp"

namespace dimscope {

/// Blames a symptom of the audit's lane, and words it.
Finding explain(const Symptom& symptom, const Audit& audit);

/// The same for all of a program's faults. Those that share a cause become one finding: the first, with the others as
/// its consequences.
std::vector<Finding> explain(std::vector<Fault> faults, const ProgramSource& source, const Target& target,
                             const Circumstances& circumstances = {});

/// With no compile behind the method.
Diagnosis explain(Prediction prediction, const Method& method, const Target& target);

}  // namespace dimscope
