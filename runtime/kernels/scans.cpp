// Operators that turn each fiber along one dim into another: running totals, running minima and topk.

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/fibers.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/work/budget.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

Shapes infer_cumsum(const Call& call) {
  const Tensor& self = call.tensor("self");
  fiber_dim(call);
  return {{call.dtype_or("dtype", dtypes::intb.contains(self.dtype) ? DType::int64 : self.dtype), self.sizes}};
}

void run_cumsum(const Call& call) {
  const Dims dim = fiber_dim(call);
  const DType dtype = call.out().dtype;
  if (is_complex(dtype)) cannot_tell("dimscope does not keep a running total of complex numbers");
  const DType totals = dtype_of_totals(call, dtype, fiber_length(call.out(), dim));
  visit_real(dtype, [&]<class T>() {
    map_fibers<T>(call.tensor("self"), dim, call.out(), [&](std::span<const T> fiber, T* out) {
      RunningTotal<T> total = 0;
      for (const T value : fiber) {
        total = rounded_to(totals, total + value);
        *out++ = static_cast<T>(total);
      }
    });
  });
}

/// Runs an operator that picks elements of each fiber. `pick(fiber, indices)` chooses them, and the values follow.
template <class Pick>
void pick_from_fibers(const Call& call, Pick&& pick) {
  const Tensor& self = call.tensor("self");
  const Dims dim = fiber_dim(call);
  const std::int64_t count = fiber_length(call.out(), dim);
  visit_real(self.dtype, [&]<class T>() {
    const Results<T> values(with_dims_last(call.out(0), dim));
    const Results<std::int64_t> indices(with_dims_last(call.out(1), dim));
    Fibers<T>(self, dim).for_each([&](std::int64_t number, std::span<const T> fiber) {
      const std::span picked(indices.data() + number * count, count);
      pick(fiber, picked);
      std::ranges::transform(picked, values.data() + number * count, [&](std::int64_t index) { return fiber[index]; });
    });
    values.store();
    indices.store();
  });
}

Shapes infer_cummin(const Call& call) {
  const Tensor& self = call.tensor("self");
  fiber_dim(call);
  return {shape_of(self), {DType::int64, self.sizes}};
}

/// The last of equal minima wins, and so does the last NaN.
void run_cummin(const Call& call) {
  pick_from_fibers(call, [](auto fiber, std::span<std::int64_t> picked) {
    std::int64_t least = 0;
    for (std::int64_t i = 0; i < std::ssize(fiber); ++i) {
      if (std::isnan(fiber[i]) || fiber[i] <= fiber[least]) least = i;
      picked[i] = least;
    }
  });
}

Shapes infer_topk(const Call& call) {
  const Tensor& self = call.tensor("self");
  const std::int64_t dim = call.integer("dim");
  const std::int64_t k = call.integer("k");
  require(k >= 0 && k <= self.size(dim), "k is {}, and the dim has size {}", k, self.size(dim));
  const Dims sizes = resized(self.sizes, dim, k);
  return {{self.dtype, sizes}, {DType::int64, sizes}};
}

/// PyTorch and ExecuTorch leave the order of ties, and of an unsorted result, to these same algorithms.
void pick_top(std::span<std::int64_t> picked, std::int64_t length, bool is_sorted,
              const std::function<bool(std::int64_t, std::int64_t)>& precedes) {
  constexpr std::int64_t partial_sort_ratio = 64;
  const MemoryClaim claim(length * sizeof(std::int64_t));
  Dims order = contiguous_order(length);
  const auto end = order.begin() + std::ssize(picked);
  if (std::ssize(picked) * partial_sort_ratio <= length) {
    std::partial_sort(order.begin(), end, order.end(), precedes);
  } else {
    std::nth_element(order.begin(), end - 1, order.end(), precedes);
    if (is_sorted) std::sort(order.begin(), end - 1, precedes);
  }
  std::copy(order.begin(), end, picked.begin());
}

void run_topk(const Call& call) {
  const bool largest = call.boolean("largest");
  const bool is_sorted = call.boolean("sorted");
  pick_from_fibers(call, [&](auto fiber, std::span<std::int64_t> picked) {
    pick_top(picked, std::ssize(fiber), is_sorted, [&](std::int64_t a, std::int64_t b) {
      spend(1);
      if (largest) std::swap(a, b);
      return fiber[a] < fiber[b] || (std::isnan(fiber[b]) && !std::isnan(fiber[a]));
    });
  });
}

}  // namespace

Kernels scan_kernels() {
  const std::vector<Guard> pair_types{same_dtype({"self", "values"}), dtype_in({"indices"}, {DType::int64})};
  return {
      {.name = "aten::cumsum.out",
       .infer = infer_cumsum,
       .run = run_cumsum,
       .guards = {self_has_a_dim(), out_has_dtype_asked_for(), same_dim_order({"self", "out"}),
                  default_dim_order({"self"}).since({1, 6}), dtype_in({"self", "out"}, dtypes::realhbbf16)},
       .assumes = {slabs_as_if_contiguous({"self", "out"}).until({1, 5})},
       .quirks = {narrow_total.until({1, 5})}},
      {.name = "aten::cummin.out",
       .infer = infer_cummin,
       .run = run_cummin,
       .guards =
           pair_types + default_dim_order({"self", "values", "indices"}) + dtype_in({"self"}, dtypes::realhbbf16)},
      {.name = "aten::topk.values",
       .infer = infer_topk,
       .run = run_topk,
       .guards = pair_types + same_dim_order({"self", "values", "indices"}).since({1, 6}) +
                 default_dim_order({"self"}).since({1, 6}) + dtype_in({"self"}, dtypes::realhbf16),
       .assumes = {fibers_by_stride({"values", "indices"}).until({1, 5})}},
  };
}

}  // namespace dimscope
