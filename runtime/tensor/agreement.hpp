#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/tensor/tensor.hpp"

// Whether two computations gave the same values. Every tolerance is here.

namespace dimscope {

/// How two tensors' logical values differ by more than rounding. NaN equals NaN.
struct Difference {
  bool sizes_differ = false;
  std::int64_t count = 0;  ///< Elements that differ.
  std::int64_t total = 0;
  double largest = 0;
  Dims first_index;
  double first_actual = 0;
  double first_expected = 0;

  explicit operator bool() const { return sizes_differ || count > 0; }
  /// "22 of 24 elements differ, the first at [0,0,0,1]: 0.52 in place of -1.3".
  [[nodiscard]] std::string describe() const;
};

/// The relative error that one operator's rounding explains in this dtype: zero for integers.
double rounding_tolerance(DType dtype);

/// An element differs if its error is over `tolerance` times the sum of its expected magnitude and the mean one. The
/// default is the looser `rounding_tolerance` of the two dtypes. Both tensors need data.
Difference compare_values(const Tensor& actual, const Tensor& expected, std::optional<double> tolerance = {});

/// Where `actual`, which is dense in its label, holds the right values in the wrong places: the dim order that its
/// bytes are really in.
std::optional<DimOrder> true_dim_order(const Tensor& actual, const Tensor& expected);

/// A tensor's values, or an even spread of them. Two tensors of the same sizes are sampled at the same places.
struct Sample {
  Dims sizes;
  std::vector<double> values;
  DType dtype = DType::float64;  ///< The tensor's.
};

Sample sample_of(const Tensor& tensor, std::int64_t most = 2048);

/// Signal to noise in decibels: infinite if both are equal.
double sqnr(const Sample& actual, const Sample& expected);

/// What rounding explains between two whole computations. They may round differently at every node, so errors are
/// measured against the largest value of a tensor.
struct Tolerance {
  double relative = 0;
  bool is_quantized = false;
  double absolute = 0;

  /// For many operators in a row, of which some give this dtype.
  static Tolerance of_graph(DType dtype);
  /// For one operator, computed in two ways on the same inputs.
  static Tolerance of_operator(DType dtype);
  /// For a result of this dtype, against the one that a test case stores.
  static Tolerance of_test_case(DType dtype);
  /// A backend or a device is free to compute in half precision, and in an order of its own.
  [[nodiscard]] Tolerance on_another_processor() const;
  /// Where only one of the two has been rounded to steps of this size.
  [[nodiscard]] Tolerance beside_steps_of(double step) const;
  /// Beyond this, one operator computes something else, and not merely another approximation of the same.
  [[nodiscard]] Tolerance of_an_approximation() const;

  [[nodiscard]] bool accepts(const Sample& actual, const Sample& expected) const;
  [[nodiscard]] bool accepts(const Tensor& actual, const Tensor& expected) const;
};

/// The values that a quantized tensor can take.
struct Levels {
  double step = 0;
  double lowest = 0;
  double highest = 0;

  bool operator==(const Levels&) const = default;
};

/// Whether the dtype is one that quantized activations have.
bool holds_codes(DType dtype);

/// The most that rounding moves one code.
std::int64_t rounding_of_codes(DType dtype);

/// How many codes differ, if they are no more than two ways of rounding one computation give. Both have the same sizes.
std::optional<std::int64_t> rounded_apart(const Tensor& actual, const Tensor& expected);

/// Whether a node's error is more than a few elements that round to another level of quantization would give.
bool exceeds_requantization(double sqnr);

/// "dtype int64 in place of int32".
std::string describe_dtypes(const Tensor& actual, const Tensor& expected);

/// "the right values in the wrong places: ...", or how many elements differ and by how much.
std::string describe_difference(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance);

}  // namespace dimscope
