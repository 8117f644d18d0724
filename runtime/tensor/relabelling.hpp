#pragma once

#include <optional>

#include "model/tensor/dim_order.hpp"

namespace dimscope {

/// The strides under which the same storage shows the same elements, in logical order, as `new_sizes`: those of
/// torch's `view`, but for dims of size 1. Absent where that takes a copy. The element counts must be equal.
std::optional<Dims> strides_as_view(DimsView sizes, DimsView strides, DimsView new_sizes);

/// Whether relabelling a dense tensor's bytes with other sizes and another order is the reshape that it stands for.
bool relabelling_keeps_values(DimsView sizes, DimsView order, DimsView new_sizes, DimsView new_order);

/// Whether sizes that are not negative are within our limit on elements, so that no product of them overflows.
bool is_addressable(DimsView sizes);

/// Whether the runtime can hold these sizes, which may be anything, in at most `bound` elements.
bool fits_element_count(DimsView sizes, std::int64_t bound);

/// Whether a view from element 0 reaches none but the first `count` elements. Its strides may be anything.
bool stays_within(DimsView sizes, DimsView strides, std::int64_t count);

/// `wanted` with its one -1 worked out. Refuses unless it then has `count` elements.
Dims resolve_view_sizes(DimsView wanted, std::int64_t count);

}  // namespace dimscope
