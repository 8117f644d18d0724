#pragma once

#include "passes/compiler/backends/registry.hpp"

namespace dimscope::cadence {

/// The fusion of a conv1d that has int8 weights.
BackendPasses replayed_passes();

}  // namespace dimscope::cadence
