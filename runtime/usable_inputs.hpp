#pragma once

#include <functional>
#include <span>

#include "runtime/run.hpp"

namespace dimscope {

struct FinishedRun {
  Inputs inputs;
  Run run;
};

/// Told the share of a run that is done. Returning false leaves the run where it is.
using ShareCallback = std::function<bool(double share)>;

/// Takes a run that has not started through each call in turn.
void run_calls(Run& run, std::span<const Inputs> calls, const ShareCallback& progress = {});

/// A run on the method's first bundled test case, else on the first made-up inputs that it takes and makes no NaN of.
FinishedRun run_on_own_inputs(const Program& program, const Method& method, const RunOptions& options,
                              const ShareCallback& progress = {});

}  // namespace dimscope
