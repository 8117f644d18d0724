#pragma once

#include <cstdint>

#include "runtime/tensor/tensor.hpp"

// The pattern of every operator that picks elements by index, to read them or to write them.

namespace dimscope {

/// A view of a tensor whose indexed dims are looked up in a table: element `i` lies at `base[i]`, moved on by
/// `offsets[i]` elements.
struct Selection {
  Tensor base;     ///< Has the sizes of the selection, and stride 0 along the dims that only the indices have.
  Tensor offsets;  ///< int64, and broadcasts to those sizes.
};

enum class NegativeIndices : std::uint8_t { refused, count_from_end };

/// Where these indices along `dim` lie in `tensor`. Refuses one that is out of range.
Tensor offsets_along(const Tensor& tensor, std::int64_t dim, const Tensor& indices,
                     NegativeIndices negative = NegativeIndices::refused);
/// The broadcast sum.
Tensor add_offsets(const Tensor& a, const Tensor& b);
/// With `count` more dims of size 1 at the end.
Tensor with_trailing_dims(Tensor tensor, std::int64_t count);

/// A row of coordinates for each element that is not zero, in logical order. Throws `cannot_tell` without data.
Tensor nonzero_coordinates(const Tensor& tensor);
std::int64_t count_nonzero(const Tensor& tensor);

/// `out` has the selection's sizes. Uses all cores.
void read_selection(const Selection& selection, const Tensor& out);
/// Writes in logical order, so that the last of two equal indices wins. `values` broadcasts to the selection.
void write_selection(const Tensor& values, const Selection& selection);
/// Adds instead. The selection's tensor must be float32, float64 or int64.
void add_to_selection(const Tensor& values, const Selection& selection);

/// Writes or adds `values` to the part of `target` that `select` picks, whatever the dtype.
template <class Select>
void update_selection(const Tensor& target, const Tensor& values, bool accumulate, Select&& select) {
  if (!accumulate) return write_selection(values, select(target));
  const DType widened = target.dtype == DType::float64 ? DType::float64 : DType::float32;
  const Tensor totals = contiguous(target, is_floating(target.dtype) ? widened : DType::int64);
  add_to_selection(values, select(totals));
  copy_elements(totals, target);
}

}  // namespace dimscope
