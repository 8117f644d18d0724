#pragma once

#include <optional>
#include <vector>

#include "model/trace/trace.hpp"
#include "passes/diagnosis/value_check.hpp"
#include "runtime/interpreter/fault.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {

/// What follows from the installed runtime's having run a method that we have predicted.
struct Hearing {
  bool counts = false;  ///< False if it failed for want of a kernel, a backend or a device on that machine.
  /// What we had predicted, if the runtime did something else.
  std::optional<Verdict> overruled;
  /// Its outputs, where they are to be held against the graphs in place of ours.
  std::vector<Array> outputs;
};

/// Where the two differ, makes the prediction what the runtime did. `outputs` are those that we predicted, and `model`
/// has what they should be.
Hearing hear_witness(const Testimony& testimony, Prediction& prediction, const std::vector<Array>& outputs,
                     const ModelResults& model, const Tolerance& tolerance);

}  // namespace dimscope
