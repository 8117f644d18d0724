#pragma once

#include <optional>
#include <vector>

#include "views/facts/finding_places.hpp"
#include "views/state/scene.hpp"

namespace dimscope {

/// The findings, the run's position and the breakpoints, on the scene's nodes.
Marks marks_for(const StepScene& scene);
Overlay overlay_for(const StepScene& scene);

/// On the device if an ETDump says so, and otherwise in our own run, which may be null.
double seconds_taken(const Subject& subject, const RunViewPtr& run, std::size_t instruction);

}  // namespace dimscope
