#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/contract/kernel.hpp"

// Small pieces of shape inference and of contracts that the kernels which move elements have in common.

namespace dimscope {

/// Shape inference for a kernel with a `view`.
template <Tensor (*view)(const Call&)>
Shapes like_view(const Call& call) {
  return {shape_of(view(call))};
}

/// An out variant has no dtype argument where its out tensor says the same, as in a cast or in `full`.
DType out_dtype_or(const Call& call, DType other);

/// A size or a count from an argument. Refuses one that no tensor of the runtime can have.
std::int64_t checked_size(std::int64_t size);
std::int64_t checked_product(std::int64_t a, std::int64_t b);
Dims checked_sizes(Dims sizes);

/// The argument `dim`, which overloads give as an integer, a list or None.
Dims dim_or_dims(const Call& call);
/// Each in [0, rank), in ascending order. Refuses a repeat. Rank 0 has none.
Dims distinct_dims(DimsView dims, std::int64_t rank);
/// wrap_dim for an operator that rejects rank 0.
std::int64_t existing_dim(std::int64_t dim, const Tensor& tensor);
Dims resized(Dims sizes, std::int64_t dim, std::int64_t size);

/// A view in which `dim` has become two: the rest, and `inner`, which must divide its size.
Tensor split_dim(const Tensor& tensor, std::int64_t dim, std::int64_t inner);

/// The real kernel casts this Scalar argument to the out tensor's dtype, and checks the range.
Guard fits_out_dtype(std::string_view scalar);

DimsView without_leading_ones(DimsView sizes);
/// The portable elementwise loop: flat where all sizes match but for leading 1s. Otherwise it reads the inputs by their
/// strides, and still writes in the default order.
Assumption flat_unless_broadcasting(Names inputs, std::string_view out);

/// as_if_contiguous for a kernel that works along `dim` or `dims`. Whole slabs of the outermost dim move alike in any
/// order that the operands share, which the static check then need not try, however large they are.
Assumption slabs_as_if_contiguous(Names operands);

/// The strides by which a kernel really moves if it walks `dims`, which ascend, and at the end of each steps back by
/// the stride of the dim before it. That is the distance covered only in the default order; the error adds to the
/// stride of the next dim walked.
Dims strides_with_default_rewind(const Tensor& tensor, DimsView dims);

/// The guards of most kernels that know only the default order.
inline std::vector<Guard> default_order_copy_guards() {
  return {same_dtype({"self", "out"}), same_dim_order({"self", "out"}), default_dim_order({"self"})};
}

std::vector<Guard> operator+(std::vector<Guard> guards, Guard last);

}  // namespace dimscope
