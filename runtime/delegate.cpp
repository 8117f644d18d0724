#include "runtime/delegate.hpp"

#include <utility>

#include "runtime/xnnpack/backend.hpp"
#include "runtime/xnnpack/blob.hpp"

namespace dimscope {

LoadedDelegate load_delegate(const Program& program, const Delegate& delegate, Release release) {
  if (delegate.backend == xnnpack::backend_name) return xnnpack::load_backend(program, delegate, release);
  cannot_tell(fmt::format("dimscope does not model the {} backend", delegate.backend));
}

Schema delegate_schema(std::string name, std::size_t inputs, std::size_t outputs) {
  Schema schema{.name = std::move(name)};
  for (std::size_t i = 0; i < inputs; ++i) {
    schema.parameters.push_back({.name = fmt::format("input{}", i), .type = "Tensor"});
  }
  for (std::size_t i = 0; i < outputs; ++i) {
    schema.parameters.push_back(
        {.name = fmt::format("output{}", i), .type = "Tensor", .is_written = true, .is_out = true});
  }
  return schema;
}

}  // namespace dimscope
