#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/trace/trace.hpp"

namespace dimscope {

/// The graphs of two compiles at the same point of their pipelines.
struct Moment {
  std::string pass;
  std::optional<std::size_t> step_first;  ///< Absent if only the other compile ran this pass.
  std::optional<std::size_t> step_second;
  GraphPtr first;
  GraphPtr second;
};

/// Walks two lanes side by side, pairing their passes by name. Leaves out the passes at which neither graph changed.
std::vector<Moment> align_lanes(const Trace& first, std::size_t lane_first, const Trace& second,
                                std::size_t lane_second);

struct Parting {
  std::size_t moment = 0;
  bool lasts = false;  ///< They differ from there to the end.
};

/// Where two compiles part for good. Two releases may do the same work in another order, so a difference that heals
/// counts only if none lasts.
std::optional<Parting> find_parting(const std::vector<Moment>& moments,
                                    const std::function<bool(const Moment&)>& differ);

}  // namespace dimscope
