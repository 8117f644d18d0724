#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::cortex_m {

/// It has no delegate, and its operators have Python bodies. What its passes fold into meta keys is as in Arm's.
extern const Backend backend;

}  // namespace dimscope::cortex_m
