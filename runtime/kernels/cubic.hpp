#pragma once

#include <cmath>

namespace dimscope {

/// Keys' cubic convolution kernel, whose slope at a distance of 1 is `a`.
template <class T>
T cubic_weight(T distance, T a) {
  const T x = std::abs(distance);
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (x - 1) * (x - 2) * (x - 2) : 0;
}

}  // namespace dimscope
