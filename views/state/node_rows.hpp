#pragma once

#include "views/state/scene.hpp"

namespace dimscope {

/// Searches and sorts the scene's graph as its request says.
NodeRows list_nodes(const StepScene& scene);

}  // namespace dimscope
