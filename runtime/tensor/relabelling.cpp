#include "runtime/tensor/relabelling.hpp"

#include <algorithm>

#include "model/base/limits.hpp"
#include "runtime/tensor/refusal.hpp"

namespace dimscope {

std::optional<Dims> strides_as_view(DimsView sizes, DimsView strides, DimsView new_sizes) {
  Dims new_strides = contiguous_strides(new_sizes);
  if (element_count(sizes) == 0) return new_strides;

  // From the innermost dim outwards, each new dim takes its share of a run of evenly spaced elements.
  std::size_t next = sizes.size();
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (std::size_t dim = new_sizes.size(); dim-- > 0;) {
    while (run % new_sizes[dim] != 0) {
      if (next-- == 0) return std::nullopt;
      if (sizes[next] == 1) continue;
      if (run == 1) stride = strides[next];
      if (strides[next] != stride * run) return std::nullopt;
      run *= sizes[next];
    }
    new_strides[dim] = stride;
    stride *= new_sizes[dim];
    run /= new_sizes[dim];
  }
  return new_strides;
}

bool relabelling_keeps_values(DimsView sizes, DimsView order, DimsView new_sizes, DimsView new_order) {
  if (element_count(sizes) == 0 || (is_contiguous_order(order) && is_contiguous_order(new_order))) return true;
  const auto strides = strides_as_view(sizes, strides_for(sizes, order), new_sizes);
  return strides && is_dense_in(new_sizes, *strides, new_order);
}

bool is_addressable(DimsView sizes) {
  double span = 1;  // A size of 0 counts as 1, because an empty tensor has strides too.
  for (const std::int64_t size : sizes) span *= static_cast<double>(std::max<std::int64_t>(size, 1));
  return span <= static_cast<double>(limits::tensor_elements.most);
}

bool fits_element_count(DimsView sizes, std::int64_t bound) {
  if (std::ranges::any_of(sizes, [](std::int64_t size) { return size < 0 || size > INT32_MAX; })) return false;
  return is_addressable(sizes) && element_count(sizes) <= bound;
}

bool stays_within(DimsView sizes, DimsView strides, std::int64_t count) {
  if (std::ranges::contains(sizes, 0)) return true;
  double last = 0;  // Exact wherever it is near `count`, and cannot overflow.
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] > 1 && strides[dim] < 0) return false;
    last += static_cast<double>(sizes[dim] - 1) * static_cast<double>(strides[dim]);
  }
  return last < static_cast<double>(count);
}

Dims resolve_view_sizes(DimsView wanted, std::int64_t count) {
  require(std::ranges::count(wanted, -1) <= 1, "more than one size is -1");
  std::int64_t known = 1;
  for (const std::int64_t size : wanted) {
    require(size >= -1, "a size is negative");
    require(size == -1 || !__builtin_mul_overflow(known, size, &known), "the sizes overflow");
  }
  Dims sizes(wanted.begin(), wanted.end());
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) {
    require(known > 0, "a size of -1 is ambiguous beside a size of 0");
    *open = count / known;
    known *= *open;
  }
  if (known != count) refuse(fmt::format("{} elements cannot be viewed as {}", count, format_sizes(wanted)));
  return sizes;
}

}  // namespace dimscope
