#include "runtime/backends/coreml/backend.hpp"

#include <algorithm>

namespace dimscope::coreml {
namespace {

bool computes_in_half(const Delegate& delegate) {
  const auto spec = std::ranges::find(delegate.compile_specs, "model_compute_precision", &CompileSpec::key);
  return spec == delegate.compile_specs.end() || spec->value.text() == "float16";
}

}  // namespace

constexpr Backend backend{.name = "CoreMLBackend", .computes_in_half = computes_in_half};

}  // namespace dimscope::coreml
