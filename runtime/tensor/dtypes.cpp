#include "runtime/tensor/dtypes.hpp"

#include <cmath>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

template <class T>
constexpr std::pair<double, double> range_of() {
  return {static_cast<double>(std::numeric_limits<T>::lowest()), static_cast<double>(std::numeric_limits<T>::max())};
}

std::pair<double, double> finite_range(DType dtype) {
  switch (dtype) {
    case DType::uint8:
      return range_of<std::uint8_t>();
    case DType::int8:
      return range_of<std::int8_t>();
    case DType::int16:
      return range_of<std::int16_t>();
    case DType::int32:
      return range_of<std::int32_t>();
    case DType::int64:
      return range_of<std::int64_t>();
    case DType::float16:
      return {-65504.0, 65504.0};
    case DType::bfloat16:
      return {-0x1.FEp127, 0x1.FEp127};
    case DType::float32:
      return range_of<float>();
    default:
      return range_of<double>();
  }
}

}  // namespace

std::string DTypeSet::describe() const {
  constexpr std::pair<DTypeSet, std::string_view> families[] = {
      {dtypes::ints, "an integer type"}, {dtypes::floathbf16, "a floating type"}, {dtypes::complexh, "a complex type"}};
  std::vector<std::string> names;
  DTypeSet rest = *this;
  for (const auto& [family, name] : families) {
    if ((bits_ & family.bits_) != family.bits_) continue;
    names.emplace_back(name);
    rest.bits_ &= ~family.bits_;
  }
  for (int number = 0; number < std::numeric_limits<std::uint32_t>::digits; ++number) {
    const auto dtype = dtype_numbered(number);
    if (dtype && rest.contains(*dtype)) names.emplace_back(name_of(*dtype));
  }
  return listed(names, "or");
}

bool can_cast(DType from, DType to) {
  if (is_complex(from)) return is_complex(to);
  if (is_floating(from)) return is_floating(to) || is_complex(to);
  return to != DType::boolean || from == DType::boolean;
}

DType promote_with_scalar(DType dtype, Scalar scalar) {
  if (is_complex(dtype) || is_floating(dtype) || scalar.is_bool()) return dtype;
  if (scalar.is_double()) return DType::float32;
  return dtype == DType::boolean ? DType::int64 : dtype;
}

bool fits_in(Scalar scalar, DType dtype) {
  if (dtype == DType::boolean) return true;
  const auto value = scalar.to<double>();
  if (!std::isfinite(value)) return is_floating(dtype) || is_complex(dtype);
  const auto [lowest, highest] = finite_range(real_part_of(dtype));
  // c10 lets a negative integer wrap into an unsigned type.
  if (dtype == DType::uint8 && scalar.is_int()) return std::abs(value) <= highest;
  return value >= lowest && value <= highest;
}

DType real_part_of(DType dtype) {
  if (dtype == DType::complex32) return DType::float16;
  if (dtype == DType::complex64) return DType::float32;
  return dtype == DType::complex128 ? DType::float64 : dtype;
}

}  // namespace dimscope
