#include "passes/meta/strides.hpp"

#include <algorithm>

#include "runtime/tensor/relabelling.hpp"

namespace dimscope {
namespace {

bool is_channels_last_4d(const TensorVal& val) {
  return val.sizes.size() == 4 && is_dense_in(val.sizes, val.strides, channels_last_order(4));
}

/// The operand as `expand(sizes)` would give it.
TensorVal broadcast_to(const TensorVal& operand, DimsView sizes) {
  TensorVal expanded{.sizes = Dims(sizes.begin(), sizes.end()), .strides = Dims(sizes.size(), 0)};
  const std::size_t rank = std::min(operand.sizes.size(), sizes.size());
  for (std::size_t back = 1; back <= rank; ++back) {
    const std::size_t from = operand.sizes.size() - back;
    const std::size_t to = sizes.size() - back;
    if (operand.sizes[from] == sizes[to]) expanded.strides[to] = operand.strides[from];
  }
  return expanded;
}

/// Positive if dim `a` lies further out than dim `b`. The first operand that has an opinion decides.
int compare_dims(const std::vector<TensorVal>& operands, std::int64_t a, std::int64_t b) {
  for (const TensorVal& operand : operands) {
    if (operand.strides[a] == 0 || operand.strides[b] == 0) continue;
    if (operand.strides[a] != operand.strides[b]) return operand.strides[a] > operand.strides[b] ? 1 : -1;
    if (operand.sizes[a] > operand.sizes[b]) return 1;
  }
  return 0;
}

/// An insertion sort, since `compare_dims` is no strict order and torch's result depends on the algorithm.
DimOrder sort_dims(const std::vector<TensorVal>& operands, std::size_t rank) {
  DimOrder inner_first = contiguous_order(rank);
  std::ranges::reverse(inner_first);
  for (std::size_t next = 1; next < rank; ++next) {
    std::size_t moving = next;
    for (std::size_t other = next; other-- > 0;) {
      const int comparison = compare_dims(operands, inner_first[other], inner_first[moving]);
      if (comparison < 0) break;
      if (comparison == 0) continue;
      std::swap(inner_first[other], inner_first[moving]);
      moving = other;
    }
  }
  std::ranges::reverse(inner_first);
  return inner_first;
}

}  // namespace

bool is_contiguous(const TensorVal& val) {
  return element_count(val.sizes) == 0 || is_dense_in(val.sizes, val.strides, contiguous_order(val.sizes.size()));
}

DimOrder order_by_stride(const TensorVal& val) {
  DimOrder order = contiguous_order(val.sizes.size());
  std::ranges::stable_sort(order, std::ranges::greater{}, [&](std::int64_t dim) { return val.strides[dim]; });
  return order;
}

bool is_non_overlapping_and_dense(const TensorVal& val) {
  return is_contiguous(val) || is_dense_in(val.sizes, val.strides, order_by_stride(val));
}

bool suggests_channels_last(const TensorVal& val) {
  const std::size_t rank = val.sizes.size();
  if ((rank != 4 && rank != 5) || val.strides[1] == 0) return false;
  const DimOrder order = channels_last_order(rank);
  std::int64_t least = 0;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    if (val.sizes[*dim] == 0 || val.strides[*dim] < least) return false;
    // [N,1,1,1] has the same strides in both formats, and counts as contiguous.
    if (*dim == 0 && least == val.strides[1]) return false;
    if (__builtin_mul_overflow(val.strides[*dim], val.sizes[*dim], &least)) return false;
  }
  return true;
}

Dims elementwise_strides(DimsView sizes, const std::vector<const TensorVal*>& operands) {
  std::vector<TensorVal> expanded;
  for (const TensorVal* operand : operands) {
    if (!operand->sizes.empty()) expanded.push_back(broadcast_to(*operand, sizes));
  }
  if (expanded.empty()) return contiguous_strides(sizes);
  const bool contiguous = std::ranges::all_of(expanded, is_contiguous);
  const bool channels_last = std::ranges::all_of(expanded, is_channels_last_4d);
  if (contiguous && !channels_last) return contiguous_strides(sizes);
  if (channels_last && !contiguous) return strides_for(sizes, channels_last_order(4));
  return strides_for(sizes, sort_dims(expanded, sizes.size()));
}

Dims preserved_strides(const TensorVal& val) {
  return is_non_overlapping_and_dense(val) ? val.strides : elementwise_strides(val.sizes, {&val});
}

std::optional<Dims> view_strides(const TensorVal& val, DimsView sizes) {
  if (element_count(val.sizes) != element_count(sizes)) return std::nullopt;
  return strides_as_view(val.sizes, val.strides, sizes);
}

bool same_addresses(const TensorVal& a, const TensorVal& b) {
  if (a.sizes != b.sizes) return false;
  if (element_count(a.sizes) == 0) return true;
  for (std::size_t dim = 0; dim < a.sizes.size(); ++dim) {
    if (a.sizes[dim] != 1 && a.strides[dim] != b.strides[dim]) return false;
  }
  return true;
}

}  // namespace dimscope
