#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace dimscope {

#ifdef __x86_64__
template <class Loops>
[[gnu::target("avx2,fma"), gnu::flatten]] auto run_with_avx2(const Loops& loops) {
  return loops();
}
#endif

/// Calls `loops`, compiled for wide vectors if this processor has them. Unlike target_clones, it works in a template.
template <class Loops>
auto vectorised(const Loops& loops) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(loops);
#endif
  return loops();
}

/// e^x within two units in the last place, without a call or a branch, so that a loop around it vectorises.
[[gnu::always_inline]] inline float vector_exp(float x) {
  // Beyond these the result is zero or infinite. A NaN passes through both comparisons.
  x = x < -104.0F ? -104.0F : x;
  x = x > 89.0F ? 89.0F : x;

  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits.
  constexpr float rounder = 0x1.8p23F;
  constexpr float ln2_high = 0x1.62e4p-1F;
  constexpr float ln2_low = 0x1.7f7d1cp-20F;
  const float shifted = x * 1.44269504F + rounder;
  const float n = shifted - rounder;
  const float r = x - n * ln2_high - n * ln2_low;

  float series = 1.0F / 5040;
  series = series * r + 1.0F / 720;
  series = series * r + 1.0F / 120;
  series = series * r + 1.0F / 24;
  series = series * r + 1.0F / 6;
  series = series * r + 0.5F;
  series = series * r + 1;
  series = series * r + 1;

  // 2^n as two factors, because n may be outside the exponents of a normal float.
  const std::uint32_t exponents =
      std::bit_cast<std::uint32_t>(shifted) - std::bit_cast<std::uint32_t>(rounder) + 2 * 127;
  const std::uint32_t first = exponents / 2;
  return series * std::bit_cast<float>(first << 23) * std::bit_cast<float>((exponents - first) << 23);
}

inline double vector_exp(double x) { return std::exp(x); }

}  // namespace dimscope
