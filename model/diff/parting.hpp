#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/trace/trace.hpp"

namespace dimscope {

/// The graphs of two compiles at the same point of their pipelines.
struct StepPair {
  std::string pass;
  std::optional<StepId> step_first;  ///< Absent if only the other compile ran this pass.
  std::optional<StepId> step_second;
  GraphPtr first;
  GraphPtr second;
};

/// Walks two lanes side by side, pairing their passes by name. Leaves out the passes at which neither graph changed.
std::vector<StepPair> align_lanes(const Trace& first, LaneId lane_first, const Trace& second, LaneId lane_second);

struct Parting {
  std::size_t step_pair = 0;
  bool lasts = false;  ///< They differ from there to the end.
};

/// Where two compiles part for good. Two releases may do the same work in another order, so a difference that heals
/// counts only if none lasts.
std::optional<Parting> find_parting(const std::vector<StepPair>& step_pairs,
                                    const std::function<bool(const StepPair&)>& differ);

}  // namespace dimscope
