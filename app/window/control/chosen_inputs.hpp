#pragma once

#include "passes/accuracy/samples.hpp"
#include "runtime/inputs.hpp"
#include "views/facts/subject.hpp"
#include "views/state/run_view.hpp"

namespace dimscope {

/// What the user has chosen, as the program takes it.
Inputs inputs_for(const Subject& subject, const InputChoice& choice, const Target& target);
/// The same for its graphs. Empty stands for the trace's own.
OptionalArrays graph_inputs_for(const Subject& subject, const InputChoice& choice, const Target& target);
/// The same for judging accuracy, for which only the user's files will do.
std::vector<Batch> batches_for(const Subject& subject, const InputChoice& choice);

}  // namespace dimscope
