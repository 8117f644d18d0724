#include "runtime/tensor/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "model/base/text.hpp"
#include "runtime/tensor/dtypes.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

/// Trying every order of a higher rank would take too long.
constexpr std::int64_t highest_searched_rank = 6;

constexpr std::int64_t everything = std::numeric_limits<std::int64_t>::max();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// A result that cancels to zero holds nothing but the rounding of what was cancelled.
constexpr double noise_floor = 1e-5;
/// Quantized graphs that compute the same still round to other levels here and there.
constexpr double least_quantized_sqnr = 20;
constexpr double quantized_share = 0.05;

/// One level of 256, on every element, gives about 35 dB. A few elements that round to another level give far more.
constexpr double least_sqnr_of_requantization = 45;

/// Narrow floats lose bits at every node, which adds up. float32 has bits to spare.
constexpr double narrow_rounding_in_a_graph = 2.5;

/// Ties round up in fixed point and to even in floating point. An average of two is a tie half the time.
constexpr double most_codes_rounded_apart = 0.3;
/// Half a step, and what arithmetic in fixed point adds to that.
constexpr double most_steps_of_rounding = 0.75;
constexpr double stray_codes = 2;
/// Tables for 16 bits interpolate between 513 entries.
constexpr std::int64_t rounding_of_wide_codes = 64;

constexpr double rounding_of_an_operator = 2e-5;
constexpr double error_of_an_approximation = 1e-3;
constexpr double rounding_of_a_test_case = 1e-3;
constexpr double rounding_of_another_processor = 1e-2;

double error_of(double actual, double expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  const double error = std::abs(actual - expected);
  return std::isnan(error) ? infinity : error;
}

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

Sample in_order_of_size(const Tensor& tensor) {
  Sample sample = sample_of(tensor, everything);
  std::erase_if(sample.values, [](double value) { return std::isnan(value); });
  std::ranges::sort(sample.values);
  sample.sizes = {std::ssize(sample.values)};
  return sample;
}

/// The first order of the dims that `explains`. Where size-1 dims make several fit, the familiar ones come first.
template <class Predicate>
std::optional<DimOrder> find_order(std::int64_t rank, Predicate explains) {
  if (rank > highest_searched_rank) return std::nullopt;
  DimOrder order = contiguous_order(rank);
  if (explains(order)) return order;
  if ((rank == 4 || rank == 5) && explains(channels_last_order(rank))) return channels_last_order(rank);
  while (std::ranges::next_permutation(order).found) {
    if (explains(order)) return order;
  }
  return std::nullopt;
}

/// The permutation of `expected` that `actual` is, if it is one other than the identity.
std::optional<Dims> permutation_between(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
  constexpr std::int64_t most = 4096;
  if (actual.rank() != expected.rank()) return std::nullopt;
  const Sample sample = sample_of(actual, most);
  return find_order(actual.rank(), [&](const Dims& dims) {
    const Tensor permuted = expected.permuted(dims);
    return !is_contiguous_order(dims) && permuted.sizes == actual.sizes &&
           tolerance.accepts(sample, sample_of(permuted, most));
  });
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
  if (actual.sizes != expected.sizes) return std::nullopt;
  const Tensor bytes = laid_out(actual, actual.dim_order);
  const auto explains = [&](const DimOrder& order) {
    if (same_bytes(actual.sizes, order, actual.dim_order)) return false;
    const Tensor relabelled = bytes.strided(bytes.sizes, strides_for(bytes.sizes, order));
    return !compare_values(corner_of(relabelled), corner_of(expected)) && !compare_values(relabelled, expected);
  };

  return find_order(actual.rank(), explains);
}

Sample sample_of(const Tensor& tensor, std::int64_t most) {
  Sample sample{.sizes = tensor.sizes, .dtype = tensor.dtype};
  const std::int64_t count = tensor.numel();
  if (count == 0) return sample;
  if (count <= most) {
    const Tensor dense = contiguous(tensor, DType::float64);
    sample.values.assign(dense.as<double>(), dense.as<double>() + count);
    return sample;
  }
  // A step that shares no factor with the sizes visits every row and column alike.
  std::int64_t step = count / most + 1;
  while (std::gcd(step, count) != 1) ++step;
  for (std::int64_t index = 0; index < count; index += step) {
    std::int64_t offset = 0;
    std::int64_t rest = index;
    for (std::size_t dim = tensor.sizes.size(); dim-- > 0; rest /= tensor.sizes[dim]) {
      offset += rest % tensor.sizes[dim] * tensor.strides[dim];
    }
    sample.values.push_back(first_element(tensor.strided({}, {}, offset)).to<double>());
  }
  return sample;
}

double sqnr(const Sample& actual, const Sample& expected) {
  if (actual.sizes != expected.sizes) return -infinity;
  double signal = 0;
  double noise = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    if (std::isfinite(expected.values[i])) signal += expected.values[i] * expected.values[i];
    noise += std::pow(error_of(actual.values[i], expected.values[i]), 2);
  }
  return noise == 0 ? infinity : 10 * std::log10(signal / noise);
}

bool Tolerance::accepts(const Sample& actual, const Sample& expected) const {
  if (actual.sizes != expected.sizes) return false;
  double scale = 0;
  double largest = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    // An attention mask's lowest() stands for an infinity, and says nothing of the other values' scale.
    if (std::abs(expected.values[i]) < 1e30) scale = std::max(scale, std::abs(expected.values[i]));
    largest = std::max(largest, error_of(actual.values[i], expected.values[i]));
  }
  if (largest <= relative * scale + absolute + noise_floor) return true;
  return is_quantized && (largest <= quantized_share * scale || sqnr(actual, expected) >= least_quantized_sqnr);
}

bool Tolerance::accepts(const Tensor& actual, const Tensor& expected) const {
  return accepts(sample_of(actual, everything), sample_of(expected, everything));
}

Tolerance Tolerance::of_graph(DType dtype) {
  if (dtype != DType::float16 && dtype != DType::bfloat16) return {rounding_tolerance(DType::float32)};
  return {narrow_rounding_in_a_graph * rounding_tolerance(dtype)};
}

Tolerance Tolerance::of_operator(DType dtype) {
  if (dtype == DType::float16 || dtype == DType::bfloat16) return {rounding_tolerance(dtype)};
  return {is_floating(dtype) ? rounding_of_an_operator : 0};
}

Tolerance Tolerance::of_test_case(DType dtype) {
  return {is_floating(dtype) ? std::max(rounding_of_a_test_case, rounding_tolerance(dtype)) : 0};
}

Tolerance Tolerance::on_another_processor() const {
  return {std::max(relative, rounding_of_another_processor), is_quantized};
}

Tolerance Tolerance::beside_steps_of(double step) const {
  return {relative, is_quantized, most_steps_of_rounding * step};
}

Tolerance Tolerance::of_an_approximation() const {
  return {relative == 0 ? 0 : std::max(relative, error_of_an_approximation), is_quantized};
}

bool holds_codes(DType dtype) { return dtype == DType::int8 || dtype == DType::uint8 || dtype == DType::int16; }

std::int64_t rounding_of_codes(DType dtype) { return dtype == DType::int16 ? rounding_of_wide_codes : 1; }

std::optional<std::int64_t> rounded_apart(const Tensor& actual, const Tensor& expected) {
  const bool is_wide = expected.dtype == DType::int16;
  const Values<std::int16_t> got(actual);
  const Values<std::int16_t> wanted(expected);
  std::int64_t count = 0;
  int largest = 0;
  for (std::int64_t i = 0; i < wanted.size(); ++i) {
    const int error = std::abs(got[i] - wanted[i]);
    count += error != 0 ? 1 : 0;
    largest = std::max(largest, error);
  }
  const bool is_rare =
      static_cast<double>(count) <= most_codes_rounded_apart * static_cast<double>(wanted.size()) + stray_codes;
  const bool is_rounding = largest <= rounding_of_codes(expected.dtype) && (is_wide || is_rare);
  return is_rounding ? std::optional(count) : std::nullopt;
}

bool exceeds_requantization(double sqnr) { return sqnr < least_sqnr_of_requantization; }

std::string describe_dtypes(const Tensor& actual, const Tensor& expected) {
  return fmt::format("dtype {} in place of {}", name_of(actual.dtype), name_of(expected.dtype));
}

std::string describe_difference(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
  constexpr std::string_view misplaced = "the right values in the wrong places";
  if (const std::optional<Dims> dims = permutation_between(actual, expected, tolerance)) {
    return fmt::format("{}: permuted by {}", misplaced, format_order(*dims));
  }
  if (actual.sizes != expected.sizes) {
    return fmt::format("sizes {} in place of {}", format_sizes(actual.sizes), format_sizes(expected.sizes));
  }
  if (tolerance.accepts(in_order_of_size(actual), in_order_of_size(expected))) return std::string(misplaced);
  return "other values: " + compare_values(actual, expected, tolerance.relative).describe();
}

}  // namespace dimscope
