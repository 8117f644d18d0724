#include "passes/compiler/backends/registry.hpp"

#include "passes/compiler/backends/cadence/quant_fusion.hpp"

namespace dimscope {

BackendPasses backend_passes() {
  BackendPasses all;
  for (const auto row : {cadence::replayed_passes}) {
    const BackendPasses one = row();
    all.passes.append_range(one.passes);
    all.variants.append_range(one.variants);
  }
  return all;
}

}  // namespace dimscope
