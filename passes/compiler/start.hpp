#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/trace/trace.hpp"
#include "passes/compiler/replay.hpp"

namespace dimscope {

/// Where in a trace a replay takes over.
struct ReplayStart {
  LaneId lane;
  StepId step;               ///< The lane's steps before this one are kept.
  std::size_t position = 0;  ///< The first native pass to run, in the pipeline.
  GraphPtr graph;
  VariantChoices variants;  ///< Those that the trace shows the compile to have used.
  /// Later steps that changed the graph but have no native form, such as the user's own passes.
  std::vector<std::string> skipped;
};

/// Fails if the trace lacks the method or the step that the options name.
ReplayStart find_start(const Trace& trace, const ReplayOptions& options);

}  // namespace dimscope
