// softmax, log_softmax and the gated linear unit.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/fibers.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/vector_math.hpp"

namespace dimscope {
namespace {

/// Passes over a NaN, which still reaches every result through the total.
template <class T>
T greatest_of(const T* values, std::int64_t count) {
  // A maximum for each element of a vector, because compilers do not reorder a floating-point one.
  constexpr std::int64_t width = 8;
  std::array<T, width> greatest;
  greatest.fill(-std::numeric_limits<T>::infinity());
  std::int64_t i = 0;
  for (; i + width <= count; i += width) {
    for (std::int64_t fiber = 0; fiber < width; ++fiber) greatest[fiber] = std::max(greatest[fiber], values[i + fiber]);
  }
  for (; i < count; ++i) greatest[0] = std::max(greatest[0], values[i]);
  return std::ranges::max(greatest);
}

template <class T>
void exponentiate(const T* in, T* out, std::int64_t count, T shift) {
  vectorised([=] {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) out[i] = vector_exp(in[i] - shift);
  });
}

template <class T>
void scale(T* values, std::int64_t count, T factor) {
  vectorised([=] {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) values[i] *= factor;
  });
}

Shapes infer_softmax(const Call& call) {
  const Tensor& self = call.tensor("self");
  fiber_dim(call);
  require(is_floating(self.dtype), "self is {}, not a floating type", name_of(self.dtype));
  return {{call.boolean("half_to_float") ? DType::float32 : self.dtype, self.sizes}};
}

template <bool is_logarithmic>
void run_softmax(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Dims dim = fiber_dim(call);
  const DType totals = dtype_of_totals(call, self.dtype, fiber_length(self, dim));
  visit_floating(self.dtype, [&]<class T>() {
    map_fibers<T>(self, dim, call.out(), [totals](std::span<const T> fiber, T* out) {
      const T greatest = greatest_of(fiber.data(), std::ssize(fiber));
      exponentiate(fiber.data(), out, std::ssize(fiber), greatest);
      const double total = total_of(std::span<const T>(out, fiber.size()), totals);
      if constexpr (is_logarithmic) {
        const auto log_total = static_cast<T>(std::log(total));
        std::ranges::transform(fiber, out, [&](T value) { return value - greatest - log_total; });
      } else {
        scale(out, std::ssize(fiber), static_cast<T>(1 / total));
      }
    });
  });
}

Shapes infer_glu(const Call& call) {
  const Tensor& self = call.tensor("self");
  const std::int64_t dim = existing_dim(call.integer("dim"), self);
  require(is_floating(self.dtype), "self is {}, not a floating type", name_of(self.dtype));
  require(self.sizes[dim] % 2 == 0, "a dim of size {} cannot be halved", self.sizes[dim]);
  return {{self.dtype, resized(self.sizes, dim, self.sizes[dim] / 2)}};
}

void run_glu(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Dims dim = fiber_dim(call);
  visit_floating(self.dtype, [&]<class T>() {
    map_fibers<T>(self, dim, call.out(), [](std::span<const T> fiber, T* out) {
      const std::size_t half = fiber.size() / 2;
      for (std::size_t i = 0; i < half; ++i) out[i] = fiber[i] / (1 + std::exp(-fiber[half + i]));
    });
  });
}

/// The optimized kernel divides by the number of elements from `dim` on.
bool has_whole_fibers(const Call& call) {
  const Tensor& self = call.tensor("self");
  return self.rank() == 0 || !std::ranges::contains(self.sizes | std::views::drop(fiber_dim(call).front()), 0);
}

}  // namespace

Kernels softmax_kernels() {
  constexpr KernelLibrary wheel = KernelLibrary::wheel;
  constexpr KernelLibrary portable = KernelLibrary::portable;
  const Guard one_layout = same_dim_order({"self", "out"});
  const std::vector<Guard> shared{
      guard("half_to_float is false", [](const Call& call) { return !call.boolean("half_to_float"); }),
      same_dtype({"self", "out"}), default_or_channels_last({"self", "out"})};
  return {
      {.name = "aten::_softmax.out",
       .infer = infer_softmax,
       .run = run_softmax<false>,
       .guards = shared + one_layout,
       .assumes = {fibers_by_stride({"out"})},
       .quirks = {narrow_total.until({1, 3})}},
      {.name = "aten::_log_softmax.out",
       .infer = infer_softmax,
       .run = run_softmax<true>,
       .guards = shared + one_layout.only(portable) + dtype_in({"self"}, {DType::float32}).until({1, 3}).only(wheel) +
                 dtype_in({"self"}, {DType::float32, DType::float16, DType::bfloat16})
                     .since({1, 4})
                     .until({1, 5})
                     .only(wheel) +
                 guard("no dim from dim on is empty", has_whole_fibers).aborting().only(wheel),
       .assumes = {as_if_contiguous({"self", "out"}).only(wheel), fibers_by_stride({"out"}).only(portable)},
       .quirks = {narrow_total.until({1, 3}).only(portable)}},
      {.name = "aten::glu.out",
       .infer = infer_glu,
       .run = run_glu,
       .guards = {one_layout, dtype_in({"out"}, dtypes::floathbf16)},
       .assumes = {as_if_contiguous({"out"})}},
  };
}

}  // namespace dimscope
