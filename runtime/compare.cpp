#include "runtime/compare.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/text.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/typed.hpp"

namespace dimscope {
namespace {

/// Trying every order of a higher rank would take too long.
constexpr std::int64_t highest_searched_rank = 6;

Dims unravel(std::int64_t position, DimsView sizes) {
  Dims index(sizes.size());
  for (std::size_t dim = sizes.size(); dim-- > 0; position /= sizes[dim]) index[dim] = position % sizes[dim];
  return index;
}

template <class T>
double mean_magnitude(const Values<T>& values) {
  double sum = 0;
  for (const T value : values) sum += std::isfinite(value) ? std::abs(static_cast<double>(value)) : 0;
  return sum / static_cast<double>(std::max<std::int64_t>(values.size(), 1));
}

template <class T>
Difference compare_as(const Tensor& actual_tensor, const Tensor& expected_tensor, double tolerance) {
  const Values<T> actual(actual_tensor);
  const Values<T> expected(expected_tensor);
  const double floor = mean_magnitude(expected);
  Difference difference{.total = expected.size()};
  for (std::int64_t i = 0; i < expected.size(); ++i) {
    if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]))) continue;
    const auto got = static_cast<double>(actual[i]);
    const auto wanted = static_cast<double>(expected[i]);
    const double error = std::isfinite(got - wanted) ? std::abs(got - wanted) : std::numeric_limits<double>::infinity();
    if (std::isfinite(error) && error < tolerance * (floor + std::abs(wanted))) continue;
    difference.largest = std::max(difference.largest, error);
    if (difference.count++ > 0) continue;
    difference.first_index = unravel(i, expected_tensor.sizes);
    difference.first_actual = got;
    difference.first_expected = wanted;
  }
  return difference;
}

/// A few elements along each dim: enough to rule out nearly every wrong order at no cost.
Tensor corner_of(Tensor tensor) {
  for (std::int64_t& size : tensor.sizes) size = std::min<std::int64_t>(size, 3);
  return tensor;
}

}  // namespace

std::string Difference::describe() const {
  if (sizes_differ) return "the sizes differ";
  if (total == 1) return fmt::format("{:.6g} in place of {:.6g}", first_actual, first_expected);
  return fmt::format("{} of {} elements {}, the first at {}: {:.6g} in place of {:.6g}", count, total,
                     count == 1 ? "differs" : "differ", format_sizes(first_index), first_actual, first_expected);
}

double rounding_tolerance(DType dtype) {
  dtype = real_part_of(dtype);
  if (dtype == DType::bfloat16) return 4e-2;
  if (dtype == DType::float16) return 1e-2;
  return is_floating(dtype) ? 1e-4 : 0;
}

Difference compare_values(const Tensor& actual, const Tensor& expected, std::optional<double> tolerance) {
  if (actual.sizes != expected.sizes || is_complex(actual.dtype) != is_complex(expected.dtype)) {
    return {.sizes_differ = true};
  }
  if (is_same_view(actual, expected)) return {.total = expected.numel()};
  const double allowed =
      tolerance.value_or(std::max(rounding_tolerance(actual.dtype), rounding_tolerance(expected.dtype)));
  const DType floating = real_part_of(is_floating(actual.dtype) ? actual.dtype : expected.dtype);
  return visit_real(floating, [&]<class T>() { return compare_as<T>(as_real(actual), as_real(expected), allowed); });
}

std::optional<DimOrder> true_dim_order(const Tensor& actual, const Tensor& expected) {
  if (actual.sizes != expected.sizes || actual.rank() > highest_searched_rank) return std::nullopt;
  const Tensor bytes = laid_out(actual, actual.dim_order);
  const auto explains = [&](const DimOrder& order) {
    if (same_bytes(actual.sizes, order, actual.dim_order)) return false;
    const Tensor relabelled = bytes.strided(bytes.sizes, strides_for(bytes.sizes, order));
    return !compare_values(corner_of(relabelled), corner_of(expected)) && !compare_values(relabelled, expected);
  };

  // Where size-1 dims make several orders fit, the familiar ones come first.
  DimOrder order = contiguous_order(actual.sizes.size());
  if (explains(order)) return order;
  if (actual.rank() == 4 || actual.rank() == 5) {
    if (DimOrder channels_last = channels_last_order(order.size()); explains(channels_last)) return channels_last;
  }
  while (std::ranges::next_permutation(order).found) {
    if (explains(order)) return order;
  }
  return std::nullopt;
}

}  // namespace dimscope
