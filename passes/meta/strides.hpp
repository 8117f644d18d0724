#pragma once

#include <optional>
#include <vector>

#include "model/tensor/dim_order.hpp"
#include "model/tensor/tensor_meta.hpp"

// How torch chooses strides, as FakeTensors do it. Eager kernels differ where size-1 dims leave the layout open.

namespace dimscope {

/// Tensor.is_contiguous(), which ignores size-1 dims and holds for every empty tensor.
bool is_contiguous(const TensorVal& val);
/// Whether the elements fill one block, in any order, with no gap or repeat.
bool is_non_overlapping_and_dense(const TensorVal& val);
/// Whether Tensor.suggest_memory_format() says channels-last, at rank 4 or 5.
bool suggests_channels_last(const TensorVal& val);

/// Whether both have the same sizes and put each element at the same place: strides of size-1 dims do not count.
bool same_addresses(const TensorVal& a, const TensorVal& b);
/// The dims by descending stride, ties in logical order.
DimOrder order_by_stride(const TensorVal& val);

/// The strides of an elementwise result of `sizes`, to which the operands broadcast.
Dims elementwise_strides(DimsView sizes, const std::vector<const TensorVal*>& operands);
/// The strides of a copy in preserve_format.
Dims preserved_strides(const TensorVal& val);
/// The strides of `val.view(sizes)`. Absent if reshape would have to copy.
std::optional<Dims> view_strides(const TensorVal& val, DimsView sizes);

}  // namespace dimscope
