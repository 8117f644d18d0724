#pragma once

#include <vector>

#include "passes/compiler/pipeline.hpp"
#include "passes/compiler/variants.hpp"

namespace dimscope {

/// What a backend runs before to_edge, as far as we replay it.
struct BackendPasses {
  std::vector<NativePass> passes;
  std::vector<Variant> variants;
};

/// Of all backends.
BackendPasses backend_passes();

}  // namespace dimscope
