#pragma once

#include <cmath>
#include <type_traits>

// Division that rounds, for tensors and for prim ops. An integer divisor must not be zero.

namespace dimscope {

/// As C's `%`: has the dividend's sign.
template <class T>
T truncated_remainder(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return b == -1 ? 0 : a % b;  // The lowest value would trap.
  } else {
    return std::fmod(a, b);
  }
}

template <class T>
T truncated_quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return b == -1 ? static_cast<T>(-static_cast<std::make_unsigned_t<T>>(a)) : a / b;
  } else {
    return std::trunc(a / b);
  }
}

/// As Python's `%`: has the divisor's sign.
template <class T>
T floor_remainder(T a, T b) {
  const T remainder = truncated_remainder(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/// As Python's `//`.
template <class T>
T floor_quotient(T a, T b) {
  const T remainder = truncated_remainder(a, b);
  const T below = remainder != 0 && (remainder < 0) != (b < 0) ? 1 : 0;
  if constexpr (std::is_integral_v<T>) {
    return truncated_quotient(a, b) - below;
  } else {
    return b == 0 ? a / b : std::round((a - remainder) / b) - below;
  }
}

}  // namespace dimscope
