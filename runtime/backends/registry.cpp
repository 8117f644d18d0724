#include "runtime/backends/backend.hpp"
#include "runtime/backends/cadence/backend.hpp"
#include "runtime/backends/coreml/backend.hpp"
#include "runtime/backends/cortex_m/backend.hpp"
#include "runtime/backends/tosa/backend.hpp"
#include "runtime/backends/vulkan/backend.hpp"
#include "runtime/backends/xnnpack/backend.hpp"

namespace dimscope {
namespace {

std::vector<const Backend*>& rows() {
  static std::vector<const Backend*> backends{
      &cadence::backend, &coreml::backend, &cortex_m::backend, &tosa::backend, &vulkan::backend, &xnnpack::backend,
  };
  return backends;
}

}  // namespace

std::span<const Backend* const> all_backends() { return rows(); }

void add_backend(const Backend& backend) { rows().push_back(&backend); }

}  // namespace dimscope
