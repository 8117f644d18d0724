#include "model/formats/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "model/base/error.hpp"
#include "model/formats/zip.hpp"
#include "model/tensor/tensor_meta.hpp"

namespace dimscope {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view extension = ".npy";

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr TypeCode type_codes[] = {{"b1", DType::boolean},   {"u1", DType::uint8},      {"i1", DType::int8},
                                   {"u2", DType::uint16},    {"i2", DType::int16},      {"u4", DType::uint32},
                                   {"i4", DType::int32},     {"u8", DType::uint64},     {"i8", DType::int64},
                                   {"f2", DType::float16},   {"f4", DType::float32},    {"f8", DType::float64},
                                   {"c8", DType::complex64}, {"c16", DType::complex128}};

/// The header is a Python dictionary. Returns the text of `key`'s value between `open` and `close`.
std::string_view field(std::string_view header, std::string_view key, std::string_view open, std::string_view close) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start = header.find_first_of(open, colon);
  const std::size_t end = start == std::string_view::npos ? start : header.find_first_of(close, start + 1);
  if (end == std::string_view::npos) fail("the .npy header has no {}", key);
  return header.substr(start + 1, end - start - 1);
}

Dims parse_shape(std::string_view text) {
  Dims sizes;
  for (std::size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string_view::npos;) {
    const auto [rest, error] = std::from_chars(&text[at], text.data() + text.size(), sizes.emplace_back());
    if (error != std::errc{}) fail("({}) is not a shape", text);
    at = rest - text.data();
  }
  validate_sizes(sizes);
  return sizes;
}

DType parse_dtype(std::string_view description) {
  const auto* found = std::ranges::find(type_codes, description.substr(description.empty() ? 0 : 1), &TypeCode::code);
  if (found == std::end(type_codes)) fail("numpy's dtype '{}' is no tensor's", description);
  return found->dtype;
}

Bytes byte_swapped(const Bytes& bytes, DType dtype) {
  const auto width = static_cast<std::ptrdiff_t>(element_size(dtype) / (is_complex(dtype) ? 2 : 1));
  std::vector<std::byte> swapped(bytes.view().begin(), bytes.view().end());
  for (auto number = swapped.begin(); number != swapped.end(); number += width) std::reverse(number, number + width);
  return Bytes(std::move(swapped));
}

/// Numpy has no quantized or 8-bit floating types, so those go out as their bits.
std::string type_code_of(DType dtype) {
  const auto* found = std::ranges::find(type_codes, dtype, &TypeCode::dtype);
  return found != std::end(type_codes) ? std::string(found->code) : fmt::format("u{}", element_size(dtype));
}

}  // namespace

bool is_npy(const Bytes& bytes) { return bytes.has_at(0, magic); }

Array read_npy(const Bytes& bytes) {
  if (!is_npy(bytes)) fail("it is not a .npy file");
  const bool is_first_version = bytes.read<std::uint8_t>(6) == 1;
  const std::uint64_t start = is_first_version ? 10 : 12;
  const std::uint64_t length = is_first_version ? bytes.read<std::uint16_t>(8) : bytes.read<std::uint32_t>(8);
  const std::string_view header = bytes.slice(start, length).text();

  const std::string_view description = field(header, "descr", "'\"", "'\"");
  const DType dtype = parse_dtype(description);
  Dims sizes = parse_shape(field(header, "shape", "(", ")"));
  DimOrder order = contiguous_order(sizes.size());
  if (field(header, "fortran_order", ":", ",}").contains("True")) std::ranges::reverse(order);

  Bytes data = bytes.slice(start + length, byte_count(dtype, sizes));
  if (description.starts_with('>')) data = byte_swapped(data, dtype);
  // An entry of a .npz starts anywhere, and kernels read elements in place.
  return make_array(dtype, std::move(sizes), std::move(order), data.aligned_to(element_size(dtype)));
}

std::string write_npy(const Array& array) {
  const Array logical = widen_bfloat16(with_dim_order(array, contiguous_order(array.sizes.size())));
  std::string header =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{})}}", type_code_of(logical.dtype),
                  fmt::join(logical.sizes, ", "), logical.sizes.size() == 1 ? "," : "");
  constexpr std::size_t preamble = 10;
  header.append(63 - (preamble + header.size()) % 64, ' ');
  header += '\n';

  std::string file(magic);
  file += {'\x01', '\x00', static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  file += header;
  file += logical.bytes.text();
  return file;
}

std::string write_npz(const NamedArrays& arrays) {
  std::map<std::string, std::string> entries;
  for (const auto& [name, array] : arrays) entries[name + std::string(extension)] = write_npy(array);
  return write_zip(entries);
}

}  // namespace dimscope
