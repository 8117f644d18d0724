#pragma once

#include <vector>

#include "model/finding.hpp"
#include "passes/accuracy/judge.hpp"

namespace dimscope {

struct AccuracyReport {
  std::vector<Finding> findings;
  AccuracyPtr accuracy;  ///< Null unless a quantized model was judged.
};

/// What cannot be judged is a note, or unchecked if the user asked about accuracy. See `judge_accuracy`.
AccuracyReport check_accuracy(const TracedCompile* compile, const Target* device, const AccuracyRequest& request,
                              const Study::Progress& progress);

}  // namespace dimscope
