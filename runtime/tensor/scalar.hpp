#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "model/tensor/dtype.hpp"

namespace dimscope {

/// static_cast, but defined everywhere: as on x86-64, a float too large for int64, or NaN, becomes its lowest value,
/// and narrower integers wrap.
template <class To, class From>
constexpr To convert_number(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    const bool fits = value >= From(-0x1p63) && value < From(0x1p63);
    return static_cast<To>(fits ? static_cast<std::int64_t>(value) : std::numeric_limits<std::int64_t>::min());
  } else {
    return static_cast<To>(value);
  }
}

/// A Python bool, int or float.
class Scalar {
 public:
  constexpr Scalar() = default;
  constexpr Scalar(bool value) : dtype_(DType::boolean), integer_(value) {}
  constexpr Scalar(int value) : integer_(value) {}
  constexpr Scalar(std::int64_t value) : integer_(value) {}
  constexpr Scalar(double value) : dtype_(DType::float64), real_(value) {}
  Scalar(const void*) = delete;

  /// bool, int64 or float64.
  [[nodiscard]] constexpr DType dtype() const { return dtype_; }
  [[nodiscard]] constexpr bool is_bool() const { return dtype_ == DType::boolean; }
  [[nodiscard]] constexpr bool is_int() const { return dtype_ == DType::int64; }
  [[nodiscard]] constexpr bool is_double() const { return dtype_ == DType::float64; }

  template <class T>
  [[nodiscard]] constexpr T to() const {
    return is_double() ? convert_number<T>(real_) : convert_number<T>(integer_);
  }

  bool operator==(const Scalar&) const = default;

 private:
  DType dtype_ = DType::int64;
  std::int64_t integer_ = 0;
  double real_ = 0;
};

}  // namespace dimscope
