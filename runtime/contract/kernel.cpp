#include "runtime/contract/kernel.hpp"

#include <algorithm>
#include <iterator>

#include "runtime/backends/backend.hpp"
#include "runtime/kernels/families.hpp"

namespace dimscope {
namespace {

Kernels collect_kernels() {
  Kernels all;
  for (const auto family : kernel_families) std::ranges::move(family(), std::back_inserter(all));
  for (const Backend* backend : all_backends()) {
    if (backend->kernels != nullptr) all.append_range(backend->kernels());
  }
  std::ranges::sort(all, {}, &Kernel::name);
  return all;
}

const Kernel* find_exactly(std::string_view name) {
  const auto kernels = all_kernels();
  const auto found = std::ranges::lower_bound(kernels, name, {}, &Kernel::name);
  return found != kernels.end() && found->name == name ? &*found : nullptr;
}

}  // namespace

Cost cost_of(const Kernel& kernel, const Call& call) {
  constexpr double operations_per_call = 1000;
  Cost cost = kernel.extra_cost ? kernel.extra_cost(call) : Cost{};
  cost.operations += operations_per_call;
  call.for_each_tensor(
      [&](const Tensor& tensor, std::size_t, int) { cost.operations += static_cast<double>(tensor.numel()); });
  return cost;
}

Cost cost_per_result(const Call& call, double steps) { return {static_cast<double>(call.out().numel()) * steps}; }

Shapes like_self(const Call& call) { return {shape_of(call.tensor(0))}; }

std::span<const Kernel> all_kernels() {
  static const Kernels kernels = collect_kernels();
  return kernels;
}

const Kernel* find_kernel(std::string_view name) {
  if (const Kernel* kernel = find_exactly(name)) return kernel;
  const Schema* schema = find_schema(name);
  return schema != nullptr ? find_exactly(schema->out_variant) : nullptr;
}

bool is_pointwise(std::string_view name) {
  const Kernel* kernel = find_kernel(name);
  return kernel != nullptr && kernel->is_pointwise;
}

}  // namespace dimscope
