#include "model/tensor/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace dimscope {
namespace {

/// In the order in which promotion ranks them.
enum class Category : std::uint8_t { opaque, boolean, integer, floating, complex };

struct Traits {
  DType dtype = DType::uint8;
  std::string_view name;
  std::size_t size = 0;
  Category category = Category::opaque;
};

constexpr Traits all_traits[] = {
    {DType::uint8, "uint8", 1, Category::integer},
    {DType::int8, "int8", 1, Category::integer},
    {DType::int16, "int16", 2, Category::integer},
    {DType::int32, "int32", 4, Category::integer},
    {DType::int64, "int64", 8, Category::integer},
    {DType::float16, "float16", 2, Category::floating},
    {DType::float32, "float32", 4, Category::floating},
    {DType::float64, "float64", 8, Category::floating},
    {DType::complex32, "complex32", 4, Category::complex},
    {DType::complex64, "complex64", 8, Category::complex},
    {DType::complex128, "complex128", 16, Category::complex},
    {DType::boolean, "bool", 1, Category::boolean},
    {DType::qint8, "qint8", 1, Category::opaque},
    {DType::quint8, "quint8", 1, Category::opaque},
    {DType::qint32, "qint32", 4, Category::opaque},
    {DType::bfloat16, "bfloat16", 2, Category::floating},
    {DType::quint4x2, "quint4x2", 1, Category::opaque},
    {DType::quint2x4, "quint2x4", 1, Category::opaque},
    {DType::bits16, "bits16", 2, Category::opaque},
    {DType::float8_e5m2, "float8_e5m2", 1, Category::opaque},
    {DType::float8_e4m3fn, "float8_e4m3fn", 1, Category::opaque},
    {DType::float8_e5m2fnuz, "float8_e5m2fnuz", 1, Category::opaque},
    {DType::float8_e4m3fnuz, "float8_e4m3fnuz", 1, Category::opaque},
    {DType::uint16, "uint16", 2, Category::integer},
    {DType::uint32, "uint32", 4, Category::integer},
    {DType::uint64, "uint64", 8, Category::integer},
};

constexpr auto traits_by_number = [] {
  std::array<Traits, 32> table{};
  for (const Traits& row : all_traits) table[static_cast<std::size_t>(row.dtype)] = row;
  return table;
}();

const Traits& traits(DType dtype) { return traits_by_number[static_cast<std::size_t>(dtype)]; }

DType real_part(DType dtype) {
  if (dtype == DType::complex32) return DType::float16;
  if (dtype == DType::complex64) return DType::float32;
  return dtype == DType::complex128 ? DType::float64 : dtype;
}

DType complex_of(DType real) {
  if (real == DType::float16) return DType::complex32;
  return real == DType::float64 ? DType::complex128 : DType::complex64;
}

}  // namespace

std::string_view name_of(DType dtype) { return traits(dtype).name; }

std::optional<DType> dtype_named(std::string_view name) {
  const auto* row = std::ranges::find(all_traits, name, &Traits::name);
  return row == std::end(all_traits) ? std::nullopt : std::optional(row->dtype);
}

std::optional<DType> dtype_numbered(std::int64_t number) {
  if (number < 0 || number >= std::ssize(traits_by_number) || traits_by_number[number].size == 0) return std::nullopt;
  return static_cast<DType>(number);
}

std::size_t element_size(DType dtype) { return traits(dtype).size; }
bool is_floating(DType dtype) { return traits(dtype).category == Category::floating; }
bool is_complex(DType dtype) { return traits(dtype).category == Category::complex; }
bool is_integer(DType dtype) { return traits(dtype).category == Category::integer; }

DType promote_types(DType a, DType b) {
  if (a == b) return a;
  if (is_complex(a) || is_complex(b)) return complex_of(promote_types(real_part(a), real_part(b)));
  if (traits(a).category != traits(b).category) return traits(a).category > traits(b).category ? a : b;
  if (element_size(a) != element_size(b)) return element_size(a) > element_size(b) ? a : b;
  // Neither holds the other: float16 with bfloat16, or a signed with an unsigned integer.
  if (is_floating(a)) return DType::float32;
  return element_size(a) == 1 ? DType::int16 : DType::int64;
}

float float16_to_float(std::uint16_t bits) { return static_cast<float>(std::bit_cast<_Float16>(bits)); }

float bfloat16_to_float(std::uint16_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16); }

std::uint16_t float_to_float16(float value) { return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value)); }

std::uint16_t float_to_bfloat16(float value) {
  if (std::isnan(value)) return 0x7fc0;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t to_nearest_even = 0x7fff + ((bits >> 16) & 1);
  return static_cast<std::uint16_t>((bits + to_nearest_even) >> 16);
}

}  // namespace dimscope
