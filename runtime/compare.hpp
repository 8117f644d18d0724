#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/tensor.hpp"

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

/// The relative error that rounding explains in this dtype: zero for integers.
double rounding_tolerance(DType dtype);

/// An element differs if its error is over `tolerance` times the sum of its expected magnitude and the mean one. The
/// default is the looser `rounding_tolerance` of the two dtypes. Both tensors need data.
Difference compare_values(const Tensor& actual, const Tensor& expected, std::optional<double> tolerance = {});

/// Where `actual`, which is dense in its label, holds the right values in the wrong places: the dim order that its
/// bytes are really in.
std::optional<DimOrder> true_dim_order(const Tensor& actual, const Tensor& expected);

}  // namespace dimscope
