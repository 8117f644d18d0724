#pragma once

#include "passes/diagnosis/blame/cause.hpp"

// A symptom and its cause as a Finding. No other folder writes a cause or a next step, and nothing reads them back.

namespace dimscope {

Finding word(const ProgramFault& seen, const Cause& cause, const Evidence& evidence);
Finding word(const BadMeta& seen, const Cause& cause, const Evidence& evidence);
Finding word(const StepRaised& seen, const Cause& cause, const Evidence& evidence);
Finding word(const InvalidProgram& seen, const Cause& cause, const Evidence& evidence);
Finding word(const ValuesPart& seen, const Cause& cause, const Evidence& evidence);
Finding word(const ProgramDeparts& seen, const Cause& cause, const Evidence& evidence);
Finding word(const BlobDeparts& seen, const Cause& cause, const Evidence& evidence);
Finding word(const DrawLost& seen, const Cause& cause, const Evidence& evidence);
Finding word(const WrongContents& seen, const Cause& cause, const Evidence& evidence);

}  // namespace dimscope
