#pragma once

#include "model/base/index.hpp"

namespace dimscope {

/// Into Trace::steps.
using StepId = TypedIndex<struct Step>;

/// Into Trace::lanes.
using LaneId = TypedIndex<struct Lane>;

}  // namespace dimscope
