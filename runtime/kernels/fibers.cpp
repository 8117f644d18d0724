#include "runtime/kernels/fibers.hpp"

#include <algorithm>
#include <utility>

#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/vector_math.hpp"
#include "runtime/tensor/relabelling.hpp"

namespace dimscope {
namespace {

/// Over fewer elements, a narrow total loses no more than rounding does.
constexpr std::int64_t shortest_lossy_total = 64;

template <class T>
double wide_total(const T* values, std::int64_t count) {
  return vectorised([=] {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (std::int64_t i = 0; i < count; ++i) total += static_cast<double>(values[i]);
    return total;
  });
}

template <class T>
double wide_squares(const T* values, std::int64_t count, double mean) {
  return vectorised([=] {
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (std::int64_t i = 0; i < count; ++i) squares += (values[i] - mean) * (values[i] - mean);
    return squares;
  });
}

/// [the sizes before `dim`, its own, `stride`], dense.
void regroup(Tensor& tensor, std::int64_t dim, std::int64_t stride) {
  tensor.sizes.resize(dim + 1);
  tensor.sizes.push_back(stride);
  if (!is_addressable(tensor.sizes)) out_of_bounds("its fibers reach far beyond their tensor");
  tensor.strides = contiguous_strides(tensor.sizes);
  tensor.dim_order = contiguous_order(tensor.sizes.size());
}

}  // namespace

Tensor with_dims_last(const Tensor& tensor, DimsView dims) {
  Dims order = contiguous_order(tensor.sizes.size());
  std::ranges::stable_partition(order, [&](std::int64_t dim) { return !std::ranges::contains(dims, dim); });
  return tensor.permuted(order);
}

std::int64_t fiber_length(const Tensor& tensor, DimsView dims) {
  std::int64_t length = 1;
  for (const std::int64_t dim : dims) length *= tensor.size(dim);
  return length;
}

std::int64_t fiber_count(const Tensor& tensor, DimsView dims) {
  std::int64_t count = 1;
  for (std::int64_t dim = 0; dim < tensor.rank(); ++dim) {
    if (!std::ranges::contains(dims, dim)) count *= tensor.sizes[dim];
  }
  return count;
}

Dims fiber_dim(const Call& call) { return distinct_dims(Dims{call.integer("dim")}, call.tensor("self").rank()); }

Guard self_has_a_dim() {
  return guard("self has a dim", [](const Call& call) { return call.tensor("self").rank() > 0; });
}

Guard out_has_dtype_asked_for() {
  return guard("out has the dtype asked for",
               [](const Call& call) { return call.dtype_or("dtype", call.out().dtype) == call.out().dtype; });
}

Assumption fibers_by_stride(Names outs) {
  const auto address = [outs = std::move(outs)](Call& call) {
    Tensor& self = call.addressed("self");
    if (self.rank() == 0 || self.numel() == 0) return;
    const std::int64_t dim = wrap_dim(call.integer("dim"), self.rank());
    const std::int64_t stride = self.strides[dim];
    if (stride == contiguous_strides(self.sizes)[dim]) {
      call.address_as_contiguous("self");
      for (const std::string_view name : outs) call.address_as_contiguous(name);
      return;
    }
    call.args[call.position_of("dim")] = Scalar(dim);
    regroup(self, dim, stride);
    for (const std::string_view name : outs) regroup(call.addressed(name), dim, stride);
  };
  return addressing("steps along dim by self's stride, but takes the dims before it to be the outer ones", address);
}

DType dtype_of_totals(const Call& call, DType dtype, std::int64_t length) {
  const bool is_narrow = dtype == DType::float16 || dtype == DType::bfloat16;
  return is_narrow && length >= shortest_lossy_total && call.follows(narrow_total) ? dtype : DType::float64;
}

double rounded_to(DType dtype, double value) {
  if (dtype == DType::float64) return value;
  const auto single = static_cast<float>(value);
  if (dtype == DType::float16) return float16_to_float(float_to_float16(single));
  return dtype == DType::bfloat16 ? bfloat16_to_float(float_to_bfloat16(single)) : single;
}

template <class T>
double total_of(std::span<const T> fiber, DType totals) {
  if (totals == DType::float64) return wide_total(fiber.data(), std::ssize(fiber));
  double total = 0;
  for (const T value : fiber) total = rounded_to(totals, total + rounded_to(totals, static_cast<double>(value)));
  return total;
}

template <class T>
Moments moments_of(std::span<const T> fiber, DType totals) {
  const auto narrow = [totals](double value) { return rounded_to(totals, value); };
  Moments moments{.mean = narrow(total_of(fiber, totals) / narrow(static_cast<double>(fiber.size())))};
  if (totals == DType::float64) return {moments.mean, wide_squares(fiber.data(), std::ssize(fiber), moments.mean)};
  for (const T value : fiber) {
    const double distance = narrow(value - moments.mean);
    moments.squares = narrow(moments.squares + narrow(distance * distance));
  }
  return moments;
}

template double total_of(std::span<const float>, DType);
template double total_of(std::span<const double>, DType);
template double total_of(std::span<const std::int64_t>, DType);
template Moments moments_of(std::span<const float>, DType);
template Moments moments_of(std::span<const double>, DType);

}  // namespace dimscope
