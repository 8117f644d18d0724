#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::vulkan {

/// Its blob can be shown, but not run: what the shaders compute is unchecked.
extern const Backend backend;

}  // namespace dimscope::vulkan
