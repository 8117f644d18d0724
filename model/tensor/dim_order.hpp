#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/base/target.hpp"

namespace dimscope {

/// Sizes, or strides in elements. Always in logical order, whatever the layout.
using Dims = std::vector<std::int64_t>;
/// Dimensions from outermost to innermost in memory.
using DimOrder = std::vector<std::int64_t>;
using DimsView = std::span<const std::int64_t>;

std::int64_t element_count(DimsView sizes);
/// Fails unless the sizes are non-negative and within our limits, after which no product of them overflows.
void validate_sizes(DimsView sizes);

DimOrder contiguous_order(std::size_t rank);
/// (0,2,3,1) or (0,2,3,4,1).
DimOrder channels_last_order(std::size_t rank);
bool is_permutation(DimsView order);
bool is_contiguous_order(DimsView order);
/// True only at ranks 4 and 5.
bool is_channels_last_order(DimsView order);

/// The strides of a dense tensor. A size of 0 counts as 1.
Dims strides_for(DimsView sizes, DimsView order);
Dims contiguous_strides(DimsView sizes);

/// The dim order that this release's compiler gives a spec. It refuses a zero stride, which we sort last.
DimOrder compiler_dim_order(DimsView sizes, DimsView strides, Release release);
/// torch.Tensor.dim_order(), which some passes use instead.
DimOrder torch_dim_order(DimsView sizes, DimsView strides);

/// Whether the strides are those of `order` on every dim whose size is not 1, as in torch's is_contiguous(format).
bool is_dense_in(DimsView sizes, DimsView strides, DimsView order);
/// Whether both orders put every element at the same place: they differ only over size-1 dims.
bool same_bytes(DimsView sizes, DimsView a, DimsView b);
/// Compares two layouts of the same sizes.
bool same_layout(DimsView sizes, DimsView a, DimsView b, LayoutRule rule);

/// "[1,16,8,8]".
std::string format_sizes(DimsView sizes);
/// "(0,2,3,1)". Also suits strides.
std::string format_order(DimsView order);
/// "(0,2,3,1) channels-last", "(0,1) contiguous", or just "(1,0)".
std::string describe_order(DimsView order);

}  // namespace dimscope
