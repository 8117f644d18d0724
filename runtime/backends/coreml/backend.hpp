#pragma once

#include "runtime/backends/backend.hpp"

namespace dimscope::coreml {

/// Its blobs are opaque to us. We know only the precision that it computes in.
extern const Backend backend;

}  // namespace dimscope::coreml
