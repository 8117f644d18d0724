// Operators whose elements, and often whose sizes, follow from a search through an operand's values.

#include <algorithm>
#include <cmath>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/selection.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

constexpr Quirk nan_sorts_first = quirk("nan-sorts-first", "puts NaN in the first bucket, and PyTorch in the last");

Shapes infer_nonzero(const Call& call) {
  const Tensor& self = call.tensor("self");
  return {{DType::int64, {count_nonzero(self), self.rank()}}};
}

void run_nonzero(const Call& call) { copy_elements(nonzero_coordinates(call.tensor("self")), call.out()); }

Tensor broadcast_mask(const Call& call) {
  const Tensor& mask = call.tensor("mask");
  require(mask.dtype == DType::boolean, "mask is {}, not bool", name_of(mask.dtype));
  return mask.expanded(checked_sizes(broadcast_sizes(call.tensor("self").sizes, mask.sizes)));
}

/// The elements of a contiguous tensor where the mask, which has its sizes, is true.
Selection where_true(const Tensor& tensor, const Tensor& mask) {
  const Tensor offsets = nonzero_coordinates(mask.reshaped({mask.numel()})).selected(1, 0);
  return {tensor.strided(offsets.sizes, {0}), offsets};
}

Shapes infer_masked_select(const Call& call) {
  return {{call.tensor("self").dtype, {count_nonzero(broadcast_mask(call))}}};
}

void run_masked_select(const Call& call) {
  const Tensor mask = broadcast_mask(call);
  read_selection(where_true(contiguous(call.tensor("self").expanded(mask.sizes)), mask), call.out());
}

Shapes infer_masked_scatter(const Call& call) { return {{call.tensor("self").dtype, broadcast_mask(call).sizes}}; }

void run_masked_scatter(const Call& call) {
  const Tensor& source = call.tensor("source");
  const Tensor result = empty_tensor(call.out().dtype, call.out().sizes);
  copy_elements(call.tensor("self"), result);
  const Selection selection = where_true(result, broadcast_mask(call));
  const std::int64_t count = selection.base.numel();
  require(count <= source.numel(), "mask picks {} elements, and source has {}", count, source.numel());
  write_selection(source.reshaped({source.numel()}).sliced(0, 0, count), selection);
  copy_elements(result, call.out());
}

std::int64_t total_repeats(const Tensor& repeats) {
  std::int64_t total = 0;
  for (const std::int64_t count : Values<std::int64_t>(repeats)) total = checked_size(total + checked_size(count));
  return total;
}

Shapes infer_repeat_interleave(const Call& call) {
  const Tensor& repeats = call.tensor("repeats");
  require(repeats.rank() == 1, "repeats has rank {}, not 1", repeats.rank());
  return {
      {repeats.dtype, {call.has("output_size") ? checked_size(call.integer("output_size")) : total_repeats(repeats)}}};
}

void run_repeat_interleave(const Call& call) {
  const Values<std::int64_t> repeats(call.tensor("repeats"));
  const Results<std::int64_t> out(call.out());
  const std::int64_t total = total_repeats(repeats.tensor());
  require(total == out.size(), "the repeats add up to {}, and output_size is {}", total, out.size());
  std::int64_t* next = out.data();
  for (std::int64_t index = 0; index < repeats.size(); ++index) next = std::fill_n(next, repeats[index], index);
  out.store();
}

Tensor values_to_place(const Call& call) {
  if (std::holds_alternative<Tensor>(call["self"])) return call.tensor("self");
  const Scalar value = call.scalar("self");
  return scalar_tensor(promote_with_scalar(call.tensor("boundaries").dtype, value), value);
}

Shapes infer_bucketize(const Call& call) {
  const Tensor& boundaries = call.tensor("boundaries");
  require(boundaries.rank() == 1, "boundaries has rank {}, not 1", boundaries.rank());
  return {{call.boolean("out_int32") ? DType::int32 : DType::int64, values_to_place(call).sizes}};
}

/// A binary search that needs no sorted input to stay in bounds, with PyTorch's comparisons.
template <class T>
std::int64_t bucket_of(T value, const Values<T>& boundaries, bool closed_on_left) {
  spend(1);
  std::int64_t low = 0;
  for (std::int64_t high = boundaries.size(); low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (closed_on_left ? boundaries[middle] > value : boundaries[middle] >= value) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

void run_bucketize(const Call& call) {
  const Tensor self = values_to_place(call);
  const DType common = promote_types(self.dtype, call.tensor("boundaries").dtype);
  const bool right = call.boolean("right");
  const Results<std::int64_t> out(call.out());
  visit_real(common, [&]<class T>() {
    const Values<T> boundaries(contiguous(call.tensor("boundaries"), common));
    std::ranges::transform(Values<T>(contiguous(self, common)), out.begin(), [&](T value) {
      return std::isnan(value) && call.follows(nan_sorts_first) ? 0 : bucket_of(value, boundaries, right);
    });
  });
  out.store();
}

Kernel bucketize(std::string name, std::vector<Guard> guards) {
  return {.name = std::move(name),
          .infer = infer_bucketize,
          .run = run_bucketize,
          .guards = std::move(guards) + dtype_in({"boundaries"}, dtypes::realhbf16),
          .quirks = {nan_sorts_first}};
}

}  // namespace

Kernels search_kernels() {
  const Guard real_types = dtype_in({"self"}, dtypes::realhbbf16);
  const Guard one_layout = same_dim_order({"self", "mask", "out"});
  return {
      {.name = "aten::nonzero.out",
       .infer = infer_nonzero,
       .run = run_nonzero,
       .guards = {dtype_in({"out"}, {DType::int64}), real_types},
       .assumes = {as_if_contiguous({"self", "out"})}},
      {.name = "aten::masked_select.out",
       .infer = infer_masked_select,
       .run = run_masked_select,
       .guards = {real_types, same_dtype({"self", "out"}), one_layout}},
      {.name = "aten::masked_scatter.out",
       .infer = infer_masked_scatter,
       .run = run_masked_scatter,
       .guards = {real_types, same_dtype({"self", "source", "out"}), one_layout},
       .assumes = {flat_unless_broadcasting({"self", "mask"}, "out"), as_if_contiguous({"source"})}},
      {.name = "aten::repeat_interleave.Tensor_out",
       .infer = infer_repeat_interleave,
       .run = run_repeat_interleave,
       .guards = {dtype_in({"repeats"}, {DType::int32, DType::int64}), same_dtype({"repeats", "out"})}},
      bucketize("aten::bucketize.Tensor_out", {same_dim_order({"self", "out"}), dtype_in({"self"}, dtypes::realhbf16)}),
      bucketize("aten::bucketize.Scalar_out", {}),
  };
}

}  // namespace dimscope
