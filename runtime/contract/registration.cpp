#include "runtime/contract/registration.hpp"

#include <algorithm>

#include "runtime/contract/contract.hpp"
#include "runtime/contract/kernel.hpp"

// Every operator of ExecuTorch's own that has a kernel here is registered in every build, but for the exceptions below.
// A test compares the outcome with the lists that the wheels themselves report.

namespace dimscope {
namespace {

struct Registration {
  std::string_view op;
  Builds builds;
};

constexpr Builds from(int minor) { return {.first = {1, minor}}; }
constexpr Builds wheel_only{.library = KernelLibrary::wheel};

constexpr Registration exceptions[] = {
    {"aten::_adaptive_avg_pool2d.out", from(3)},
    {"aten::_conj_physical.out", from(2)},
    {"aten::_fft_c2r.out", wheel_only},
    {"aten::_fft_r2c.out", wheel_only},
    {"aten::_upsample_bicubic2d_aa.out", from(6)},
    {"aten::bitwise_left_shift.Tensor_Scalar_out", from(1)},
    {"aten::bitwise_left_shift.Tensor_out", from(1)},
    {"aten::bitwise_right_shift.Tensor_Scalar_out", from(1)},
    {"aten::bitwise_right_shift.Tensor_out", from(1)},
    {"aten::bucketize.Scalar_out", from(6)},
    {"aten::bucketize.Tensor_out", from(6)},
    {"aten::cummin.out", from(6)},
    {"aten::grid_sampler_2d.out", from(1)},
    {"aten::linear.out", wheel_only},
    {"aten::var_mean.correction_out", from(3)},
    {"et_copy::_d2h_copy.out", from(4)},
    {"et_copy::_h2d_copy.out", from(4)},
    {"executorch_prim::sym_int.Scalar", from(4)},
    {"executorch_prim::sym_ite.Scalar", from(4)},
    {"executorch_prim::sym_not.Scalar", from(4)},
};

}  // namespace

bool is_registered(std::string_view op, const Target& target) {
  const auto* exception = std::ranges::find(exceptions, op, &Registration::op);
  if (exception != std::end(exceptions)) return exception->builds.include(target);
  const Kernel* kernel = find_kernel(op);
  return kernel != nullptr && kernel->name == op;
}

std::optional<Release> first_release_with(std::string_view op, KernelLibrary library) {
  for (const Release release : known_releases()) {
    if (is_registered(op, {release, library})) return release;
  }
  return std::nullopt;
}

bool is_builtin_namespace(std::string_view op) {
  return op.starts_with("aten::") || op.starts_with("executorch_prim::") || op.starts_with("dim_order_ops::");
}

}  // namespace dimscope
