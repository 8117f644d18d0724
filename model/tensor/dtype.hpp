#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace dimscope {

/// Numbered as c10::ScalarType and .pte files number them.
enum class DType : std::int8_t {
  uint8 = 0,
  int8 = 1,
  int16 = 2,
  int32 = 3,
  int64 = 4,
  float16 = 5,
  float32 = 6,
  float64 = 7,
  complex32 = 8,
  complex64 = 9,
  complex128 = 10,
  boolean = 11,
  qint8 = 12,
  quint8 = 13,
  qint32 = 14,
  bfloat16 = 15,
  quint4x2 = 16,
  quint2x4 = 17,
  bits16 = 22,
  float8_e5m2 = 23,
  float8_e4m3fn = 24,
  float8_e5m2fnuz = 25,
  float8_e4m3fnuz = 26,
  uint16 = 27,
  uint32 = 28,
  uint64 = 29,
};

/// Torch's name without its prefix: "float32", "bool".
std::string_view name_of(DType dtype);
std::optional<DType> dtype_named(std::string_view name);
std::optional<DType> dtype_numbered(std::int64_t number);

std::size_t element_size(DType dtype);
bool is_floating(DType dtype);
bool is_complex(DType dtype);
/// Signed and unsigned integers, but neither bool nor the quantized types.
bool is_integer(DType dtype);

/// torch.promote_types.
DType promote_types(DType a, DType b);

float float16_to_float(std::uint16_t bits);
float bfloat16_to_float(std::uint16_t bits);
std::uint16_t float_to_float16(float value);
std::uint16_t float_to_bfloat16(float value);

}  // namespace dimscope
