#include "passes/snapshots/code_book.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace dimscope {
namespace {

constexpr std::int64_t sampled_codes = 32;
constexpr std::size_t most_permuted_dims = 4;

/// Each order of the dims that are longer than 1.
std::vector<Tensor> layouts_of(const Tensor& tensor) {
  Tensor squeezed = tensor;
  for (std::int64_t dim = tensor.rank(); dim-- > 0;) {
    if (tensor.sizes[dim] == 1) squeezed = squeezed.selected(dim, 0);
  }
  DimOrder order = contiguous_order(squeezed.sizes.size());
  if (order.size() > most_permuted_dims) return {squeezed, squeezed.permuted(channels_last_order(order.size()))};
  std::vector<Tensor> layouts = {squeezed};
  while (std::ranges::next_permutation(order).found) layouts.push_back(squeezed.permuted(order));
  return layouts;
}

}  // namespace

void CodeBook::add(const Tensor& tensor) {
  if (!holds_codes(tensor.dtype) || tensor.numel() == 0) return;
  for (const Tensor& layout : layouts_of(tensor)) {
    by_dtype_and_count_[{tensor.dtype, tensor.numel()}].push_back({layout, sample_of(layout, sampled_codes)});
  }
}

std::optional<Tensor> CodeBook::corrected(const Tensor& tensor) const {
  const auto alike = by_dtype_and_count_.find({tensor.dtype, tensor.numel()});
  if (alike == by_dtype_and_count_.end()) return std::nullopt;
  const Sample sample = sample_of(tensor, sampled_codes);
  const auto is_near = [&](double a, double b) {
    return std::abs(a - b) <= static_cast<double>(rounding_of_codes(tensor.dtype));
  };
  std::optional<Tensor> nearest;
  std::int64_t fewest = tensor.numel() + 1;
  for (const Entry& entry : alike->second) {
    if (!std::ranges::equal(sample.values, entry.sample.values, is_near)) continue;
    const Tensor known = entry.codes.reshaped(tensor.sizes);
    const std::optional<std::int64_t> count = rounded_apart(tensor, known);
    if (count == 0) return std::nullopt;
    if (count && *count < fewest) {
      nearest = known;
      fewest = *count;
    }
  }
  return nearest;
}

}  // namespace dimscope
