#include "runtime/backends/cortex_m/backend.hpp"

namespace dimscope::cortex_m {
namespace {

/// In 1.1 a convolution's weight is labelled channels-last and stored contiguous, which is how the kernel reads it.
bool ignores_dim_order(std::string_view op, std::string_view parameter) {
  return op.starts_with("cortex_m::") && parameter == "weight";
}

}  // namespace

constexpr Backend backend{.name = "CortexM", .ignores_dim_order = ignores_dim_order};

}  // namespace dimscope::cortex_m
