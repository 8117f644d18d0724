#include "model/tensor/dim_order.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"
#include "model/base/since.hpp"

namespace dimscope {
namespace {

bool has_channels_last(std::size_t rank) { return rank == 4 || rank == 5; }

/// Whether torch would put dim `a` further out than `b` (1), further in (-1), or cannot tell (0).
int compare_as_torch(DimsView sizes, DimsView strides, std::int64_t a, std::int64_t b) {
  if (strides[a] == 0 || strides[b] == 0) return 0;
  if (strides[a] != strides[b]) return strides[a] > strides[b] ? 1 : -1;
  return sizes[a] > sizes[b] ? 1 : 0;
}

}  // namespace

std::int64_t element_count(DimsView sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies{});
}

void validate_sizes(DimsView sizes) {
  limits::rank.enforce(sizes.size());
  std::uint64_t count = 1;
  for (const std::int64_t size : sizes) {
    if (size < 0) fail("sizes {} hold a negative number", format_sizes(sizes));
    const bool overflows = __builtin_mul_overflow(count, std::max<std::int64_t>(size, 1), &count);
    if (overflows || count > limits::tensor_elements.most) {
      fail("sizes {} are over the limit on {}", format_sizes(sizes), limits::tensor_elements.name);
    }
  }
}

DimOrder contiguous_order(std::size_t rank) {
  DimOrder order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

DimOrder channels_last_order(std::size_t rank) {
  DimOrder order = contiguous_order(rank);
  if (rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

bool is_permutation(DimsView order) {
  std::vector<bool> seen(order.size());
  for (const std::int64_t dim : order) {
    if (dim < 0 || dim >= std::ssize(order) || seen[dim]) return false;
    seen[dim] = true;
  }
  return true;
}

bool is_contiguous_order(DimsView order) {
  for (std::int64_t i = 0; i < std::ssize(order); ++i) {
    if (order[i] != i) return false;
  }
  return true;
}

bool is_channels_last_order(DimsView order) {
  return has_channels_last(order.size()) && std::ranges::equal(order, channels_last_order(order.size()));
}

Dims strides_for(DimsView sizes, DimsView order) {
  Dims strides(sizes.size());
  std::int64_t stride = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = stride;
    stride *= std::max<std::int64_t>(sizes[order[i]], 1);
  }
  return strides;
}

Dims contiguous_strides(DimsView sizes) { return strides_for(sizes, contiguous_order(sizes.size())); }

DimOrder compiler_dim_order(DimsView sizes, DimsView strides, Release release) {
  DimOrder order = contiguous_order(strides.size());
  if (std::ranges::is_sorted(strides, std::greater{})) return order;
  std::ranges::stable_sort(order, [&](std::int64_t a, std::int64_t b) { return strides[a] > strides[b]; });
  // A tie between strides can hide channels-last, as with one channel. Later releases look for it.
  if (release >= since::tied_strides_prefer_channels_last && has_channels_last(sizes.size())) {
    DimOrder channels_last = channels_last_order(sizes.size());
    if (std::ranges::equal(strides, strides_for(sizes, channels_last))) return channels_last;
  }
  return order;
}

DimOrder torch_dim_order(DimsView sizes, DimsView strides) {
  const std::size_t rank = sizes.size();
  const bool contiguous = element_count(sizes) == 0 || is_dense_in(sizes, strides, contiguous_order(rank));
  const bool channels_last = rank == 4 && is_dense_in(sizes, strides, channels_last_order(rank));
  if (contiguous != channels_last) return contiguous ? contiguous_order(rank) : channels_last_order(rank);

  // An insertion sort from innermost to outermost that steps over the dims that it cannot compare.
  DimOrder order = contiguous_order(rank);
  std::ranges::reverse(order);
  for (std::size_t i = 1; i < rank; ++i) {
    std::size_t moving = i;
    for (std::size_t other = i; other-- > 0;) {
      const int comparison = compare_as_torch(sizes, strides, order[other], order[moving]);
      if (comparison < 0) break;
      if (comparison == 0) continue;
      std::swap(order[other], order[moving]);
      moving = other;
    }
  }
  std::ranges::reverse(order);
  return order;
}

bool is_dense_in(DimsView sizes, DimsView strides, DimsView order) {
  std::int64_t expected = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    const std::int64_t dim = order[i];
    if (sizes[dim] != 1 && strides[dim] != expected) return false;
    expected *= sizes[dim];
  }
  return true;
}

bool same_bytes(DimsView sizes, DimsView a, DimsView b) {
  return element_count(sizes) == 0 || same_layout(sizes, a, b, LayoutRule::size1);
}

bool same_layout(DimsView sizes, DimsView a, DimsView b, LayoutRule rule) {
  if (std::ranges::equal(a, b)) return true;
  if (rule == LayoutRule::label || a.size() != sizes.size() || b.size() != sizes.size()) return false;
  const Dims strides_a = strides_for(sizes, a);
  const Dims strides_b = strides_for(sizes, b);
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    const bool counts = rule == LayoutRule::stride || sizes[dim] != 1;
    if (counts && strides_a[dim] != strides_b[dim]) return false;
  }
  return true;
}

std::string format_sizes(DimsView sizes) { return fmt::format("[{}]", fmt::join(sizes, ",")); }

std::string format_order(DimsView order) { return fmt::format("({})", fmt::join(order, ",")); }

std::string describe_order(DimsView order) {
  if (is_contiguous_order(order)) return format_order(order) + " contiguous";
  if (is_channels_last_order(order)) return format_order(order) + " channels-last";
  return format_order(order);
}

}  // namespace dimscope
