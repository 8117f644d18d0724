#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "model/tensor/dtype.hpp"
#include "runtime/tensor/scalar.hpp"

namespace dimscope {

class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> dtypes = {}) {
    for (const DType dtype : dtypes) bits_ |= 1U << static_cast<unsigned>(dtype);
  }

  [[nodiscard]] constexpr bool contains(DType dtype) const { return (bits_ >> static_cast<unsigned>(dtype) & 1U) != 0; }
  constexpr DTypeSet operator|(DTypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }
  /// "float32 or float64", "an integer type or bool".
  [[nodiscard]] std::string describe() const;

 private:
  std::uint32_t bits_ = 0;
};

/// Named as ExecuTorch's ET_SWITCH macros name them: h is float16, b is bool.
namespace dtypes {
inline constexpr DTypeSet boolean{DType::boolean};
inline constexpr DTypeSet ints{DType::uint8, DType::int8, DType::int16, DType::int32, DType::int64};
inline constexpr DTypeSet intb = ints | boolean;
inline constexpr DTypeSet floats{DType::float32, DType::float64};
inline constexpr DTypeSet floath = floats | DTypeSet{DType::float16};
inline constexpr DTypeSet floathbf16 = floath | DTypeSet{DType::bfloat16};
inline constexpr DTypeSet real = ints | floats;
inline constexpr DTypeSet realb = real | boolean;
inline constexpr DTypeSet realh = ints | floath;
inline constexpr DTypeSet realhb = realh | boolean;
inline constexpr DTypeSet realhbf16 = ints | floathbf16;
inline constexpr DTypeSet realhbbf16 = realhbf16 | boolean;
inline constexpr DTypeSet complex{DType::complex64, DType::complex128};
inline constexpr DTypeSet complexh = complex | DTypeSet{DType::complex32};
}  // namespace dtypes

/// torch.can_cast: never from complex to real, from floating to integer, or from a number to bool.
bool can_cast(DType from, DType to);
/// The result type of a tensor and a Python number, which decides the category and never the width.
DType promote_with_scalar(DType dtype, Scalar scalar);
/// Whether a kernel's checked cast of a Scalar argument succeeds. Infinities and NaN fit every floating type.
bool fits_in(Scalar scalar, DType dtype);
/// float32 for complex64. A real type is its own.
DType real_part_of(DType dtype);

}  // namespace dimscope
