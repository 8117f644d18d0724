#include "runtime/backends/backend.hpp"

#include <algorithm>
#include <utility>

#include "model/base/error.hpp"
#include "runtime/tensor/refusal.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {

const Backend* find_backend(std::string_view name) {
  const auto found = std::ranges::find(all_backends(), name, &Backend::name);
  return found == all_backends().end() ? nullptr : *found;
}

bool ignores_dim_order(std::string_view op, std::string_view parameter) {
  return std::ranges::any_of(all_backends(), [&](const Backend* backend) {
    return backend->ignores_dim_order != nullptr && backend->ignores_dim_order(op, parameter);
  });
}

std::uint64_t arena_padding(const Method& method) {
  std::uint64_t most = 0;
  for (const Delegate& delegate : method.delegates) {
    if (const Backend* backend = find_backend(delegate.backend)) most = std::max(most, backend->arena_padding);
  }
  return most;
}

GraphPtr delegate_graph(const Program& program, const Delegate& delegate) {
  const Backend* backend = find_backend(delegate.backend);
  if (backend == nullptr || backend->read_blob == nullptr || !delegate.blob) return nullptr;
  return within("blob of", delegate.backend, [&] { return backend->read_blob(*delegate.blob, program); });
}

LoadedDelegate load_delegate(const Program& program, const Delegate& delegate, Release release) {
  check_cancelled();
  const Backend* backend = find_backend(delegate.backend);
  if (backend == nullptr || backend->load == nullptr) {
    cannot_tell(fmt::format("dimscope does not model the {} backend", delegate.backend));
  }
  if (!delegate.blob) cannot_tell("the file does not hold its blob");
  return backend->load(program, delegate, release);
}

bool is_quantized(const Program& program, const Method& method, Release release) {
  const auto quantizes = [&](const Delegate& delegate) {
    try {
      return load_delegate(program, delegate, release).is_quantized;
    } catch (const Refusal&) {
      return false;  // We have no values of it to compare.
    }
  };
  return std::ranges::any_of(method.operators, [](const std::string& name) { return name.contains("quantize"); }) ||
         std::ranges::any_of(method.delegates, quantizes);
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
