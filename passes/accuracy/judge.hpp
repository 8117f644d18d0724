#pragma once

#include <optional>
#include <set>
#include <string>

#include "model/base/target.hpp"
#include "passes/accuracy/accuracy.hpp"
#include "passes/accuracy/study.hpp"
#include "passes/diagnosis/detect/traced_compile.hpp"

namespace dimscope {

/// Absent if nothing was quantized. The figures are the program's if a `device` is given and we can run it.
/// Throws CannotJudge; and an Error for a batch that cannot be read, or that the model does not take.
std::optional<Accuracy> judge_accuracy(const TracedCompile& compile, const Target* device,
                                       const AccuracyRequest& request, const Study::Progress& progress);

FloatTrial judge_with_float(const History& history, std::vector<Batch> batches, const std::set<std::string>& modules,
                            const Study::Progress& progress);

}  // namespace dimscope
