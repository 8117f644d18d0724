#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::xnnpack {

extern const Backend backend;

}  // namespace dimscope::xnnpack
