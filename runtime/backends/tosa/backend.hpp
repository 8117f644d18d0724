#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::tosa {

/// Arm's passes, which Ethos-U and VGF run too, and the TOSA graph that they end in.
extern const Backend backend;

}  // namespace dimscope::tosa
