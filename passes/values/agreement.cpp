#include "passes/values/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "model/text.hpp"
#include "runtime/compare.hpp"

namespace dimscope {
namespace {

constexpr std::int64_t everything = std::numeric_limits<std::int64_t>::max();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// A result that cancels to zero holds nothing but the rounding of what was cancelled.
constexpr double noise_floor = 1e-5;
/// Quantized graphs that compute the same still round to other levels here and there.
constexpr double least_quantized_sqnr = 20;

double error_of(double actual, double expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  const double error = std::abs(actual - expected);
  return std::isnan(error) ? infinity : error;
}

double rounding_of(DType dtype) {
  if (dtype == DType::bfloat16) return 1e-1;
  return dtype == DType::float16 ? 2e-2 : 1e-4;
}

double widest_rounding(const Graph& graph) {
  double widest = rounding_of(DType::float32);
  for (const NodePtr& node : graph.nodes()) {
    if (const TensorVal* val = node->val.at(0)) widest = std::max(widest, rounding_of(val->dtype));
  }
  for (const auto& [name, inner] : graph.subgraphs()) widest = std::max(widest, widest_rounding(*inner));
  return widest;
}

bool is_quantized(const NodePtr& node) {
  if (node->kind == NodeKind::call) return node->target.contains("quantize") || node->target.contains("FakeQuant");
  return !node->constant.empty() && node->val.at(0) != nullptr && node->val.at(0)->dtype == DType::int8;
}

Sample in_order_of_size(const Tensor& tensor) {
  Sample sample = sample_of(tensor, everything);
  std::erase_if(sample.values, [](double value) { return std::isnan(value); });
  std::ranges::sort(sample.values);
  sample.sizes = {std::ssize(sample.values)};
  return sample;
}

}  // namespace

Sample sample_of(const Tensor& tensor, std::int64_t most) {
  Sample sample{.sizes = tensor.sizes};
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
  if (largest <= relative * scale + noise_floor) return true;
  return is_quantized && (largest <= 0.05 * scale || sqnr(actual, expected) >= least_quantized_sqnr);
}

Tolerance Tolerance::of_delegate() const { return {std::max(relative, 1e-2), is_quantized}; }

Tolerance tolerance_for(const Graph& graph) {
  return {.relative = widest_rounding(graph), .is_quantized = count_quantized(graph) > 0};
}

std::size_t count_quantized(const Graph& graph) {
  std::size_t count = std::ranges::count_if(graph.nodes(), is_quantized);
  for (const auto& [name, inner] : graph.subgraphs()) count += count_quantized(*inner);
  return count;
}

std::optional<Disagreement> first_disagreement(const Evaluation& actual, const Evaluation& expected,
                                               std::size_t outputs, const Tolerance& tolerance) {
  const auto differ = [&](const Tensor& a, const Tensor& b) {
    return !tolerance.accepts(sample_of(a, everything), sample_of(b, everything));
  };
  outputs = std::min(outputs, expected.outputs.size());
  for (std::size_t from_end = outputs; from_end-- > 0;) {
    const std::optional<Tensor>& wanted = *(expected.outputs.rbegin() + static_cast<std::ptrdiff_t>(from_end));
    if (!wanted) continue;
    Disagreement found{fmt::format("output {}", outputs - 1 - from_end), from_end, std::nullopt, *wanted};
    if (from_end >= actual.outputs.size()) return found;
    found.actual = *(actual.outputs.rbegin() + static_cast<std::ptrdiff_t>(from_end));
    if (found.actual && differ(*found.actual, *wanted)) return found;
  }
  for (const auto& [name, wanted] : expected.mutated) {
    const auto got = actual.mutated.find(name);
    if (got != actual.mutated.end() && differ(got->second, wanted)) {
      return Disagreement{fmt::format("the new value of {}", name), std::nullopt, got->second, wanted};
    }
  }
  return std::nullopt;
}

std::optional<Dims> permutation_between(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
  constexpr std::int64_t most = 4096;
  constexpr std::int64_t highest_rank = 6;
  if (actual.rank() != expected.rank() || actual.rank() > highest_rank) return std::nullopt;
  const Sample sample = sample_of(actual, most);
  for (Dims dims = contiguous_order(actual.sizes.size()); std::ranges::next_permutation(dims).found;) {
    const Tensor permuted = expected.permuted(dims);
    if (permuted.sizes == actual.sizes && tolerance.accepts(sample, sample_of(permuted, most))) return dims;
  }
  return std::nullopt;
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
