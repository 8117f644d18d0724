#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "runtime/tensor/dtypes.hpp"
#include "runtime/tensor/refusal.hpp"
#include "runtime/tensor/rows.hpp"
#include "runtime/tensor/typed.hpp"

// A conversion goes through float, double or int64_t, whichever holds the source exactly. That takes a loop for each
// dtype and each of the three, in place of one for each pair of dtypes.

namespace dimscope {
namespace {

template <class Stored>
struct Plain {
  Stored value;

  template <class T>
  [[nodiscard]] T get() const {
    return convert_number<T>(value);
  }
  static Plain from(auto number) { return {convert_number<Stored>(number)}; }
};

struct Bool {
  std::uint8_t byte;

  template <class T>
  [[nodiscard]] T get() const {
    return byte != 0 ? 1 : 0;
  }
  static Bool from(auto number) { return {number != 0}; }
};

template <float (*widen)(std::uint16_t), std::uint16_t (*narrow)(float)>
struct Reduced {
  std::uint16_t bits;

  template <class T>
  [[nodiscard]] T get() const {
    return convert_number<T>(widen(bits));
  }
  static Reduced from(auto number) { return {narrow(static_cast<float>(number))}; }
};

template <class Body>
void visit_element(DType dtype, Body&& body) {
  switch (dtype) {
    case DType::float32:
      return body(Plain<float>{});
    case DType::float64:
      return body(Plain<double>{});
    case DType::float16:
      return body(Reduced<float16_to_float, float_to_float16>{});
    case DType::bfloat16:
      return body(Reduced<bfloat16_to_float, float_to_bfloat16>{});
    case DType::boolean:
      return body(Bool{});
    case DType::uint8:
    case DType::quint8:
      return body(Plain<std::uint8_t>{});
    case DType::int8:
    case DType::qint8:
      return body(Plain<std::int8_t>{});
    case DType::int16:
      return body(Plain<std::int16_t>{});
    case DType::uint16:
    case DType::bits16:
      return body(Plain<std::uint16_t>{});
    case DType::int32:
    case DType::qint32:
      return body(Plain<std::int32_t>{});
    case DType::uint32:
      return body(Plain<std::uint32_t>{});
    case DType::int64:
    case DType::uint64:
      return body(Plain<std::int64_t>{});
    default:
      cannot_tell(fmt::format("dimscope does not compute with {}", name_of(dtype)));
  }
}

template <class T>
void load(DType dtype, const std::byte* from, std::int64_t step, T* to, std::int64_t count) {
  visit_element(dtype, [&]<class Element>(Element) {
    const auto* elements = reinterpret_cast<const Element*>(from);
    for (std::int64_t i = 0; i < count; ++i) to[i] = elements[i * step].template get<T>();
  });
}

template <class T>
void store(const T* from, DType dtype, std::byte* to, std::int64_t step, std::int64_t count) {
  visit_element(dtype, [&]<class Element>(Element) {
    auto* elements = reinterpret_cast<Element*>(to);
    for (std::int64_t i = 0; i < count; ++i) elements[i * step] = Element::from(from[i]);
  });
}

template <class T>
void convert_through(DType from_dtype, const std::byte* from, std::int64_t from_step, DType to_dtype, std::byte* to,
                     std::int64_t to_step, std::int64_t count) {
  if (to_dtype == dtype_of<T>() && to_step == 1) {
    return load(from_dtype, from, from_step, reinterpret_cast<T*>(to), count);
  }
  if (from_dtype == dtype_of<T>() && from_step == 1) {
    return store(reinterpret_cast<const T*>(from), to_dtype, to, to_step, count);
  }
  constexpr std::int64_t block = 256;
  std::array<T, block> wide;
  const auto from_bytes = from_step * static_cast<std::int64_t>(element_size(from_dtype));
  const auto to_bytes = to_step * static_cast<std::int64_t>(element_size(to_dtype));
  for (std::int64_t done = 0; done < count; done += block) {
    const std::int64_t length = std::min(block, count - done);
    load(from_dtype, from + done * from_bytes, from_step, wide.data(), length);
    store(wide.data(), to_dtype, to + done * to_bytes, to_step, length);
  }
}

template <std::int64_t size>
void move_elements(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
                   std::int64_t count) {
  if (from_step == 1 && to_step == 1) {
    std::memmove(to, from, count * size);
  } else if (from_step == 0 && to_step == 1) {
    std::array<std::byte, size> element;
    std::memcpy(element.data(), from, size);
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * size, element.data(), size);
  } else {
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_step * size, from + i * from_step * size, size);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2,f16c")]] void widen_float16(const _Float16* from, float* to, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) to[i] = from[i];
}
#endif

/// Every product widens a 16-bit weight whole, so this is most of such a model's run. False if it cannot be done fast.
bool widen_to_float(DType dtype, const std::byte* from, float* to, std::int64_t count) {
  if (dtype == DType::bfloat16) {
    const auto* halves = reinterpret_cast<const std::uint16_t*>(from);
    for (std::int64_t i = 0; i < count; ++i) to[i] = std::bit_cast<float>(std::uint32_t{halves[i]} << 16);
    return true;
  }
#ifdef __x86_64__
  // Every processor with AVX2 has F16C.
  if (dtype == DType::float16 && __builtin_cpu_supports("avx2")) {
    widen_float16(reinterpret_cast<const _Float16*>(from), to, count);
    return true;
  }
#endif
  return false;
}

/// Part by part. A real number has no imaginary part to give, and takes none.
void convert_complex(DType from_dtype, const std::byte* from, std::int64_t from_step, DType to_dtype, std::byte* to,
                     std::int64_t to_step, std::int64_t count) {
  const DType from_part = real_part_of(from_dtype);
  const DType to_part = real_part_of(to_dtype);
  if (is_complex(from_dtype)) from_step *= 2;
  if (is_complex(to_dtype)) to_step *= 2;
  convert_row(from_part, from, from_step, to_part, to, to_step, count);
  if (!is_complex(to_dtype)) return;

  std::byte* imaginary = to + element_size(to_part);
  if (is_complex(from_dtype)) {
    convert_row(from_part, from + element_size(from_part), from_step, to_part, imaginary, to_step, count);
  } else {
    constexpr std::byte zero{};
    convert_row(DType::uint8, &zero, 0, to_part, imaginary, to_step, count);
  }
}

}  // namespace

RowMover mover_for(DType dtype) {
  const std::size_t size = element_size(dtype);
  if (size == 4) return move_elements<4>;
  if (size == 1) return move_elements<1>;
  if (size == 2) return move_elements<2>;
  return size == 8 ? move_elements<8> : move_elements<16>;
}

void convert_row(DType from_dtype, const std::byte* from, std::int64_t from_step, DType to_dtype, std::byte* to,
                 std::int64_t to_step, std::int64_t count) {
  if (from_dtype == to_dtype) return mover_for(to_dtype)(from, from_step, to, to_step, count);
  if (is_complex(from_dtype) || is_complex(to_dtype)) {
    return convert_complex(from_dtype, from, from_step, to_dtype, to, to_step, count);
  }
  const bool is_dense_to_float = to_dtype == DType::float32 && from_step == 1 && to_step == 1;
  if (is_dense_to_float && widen_to_float(from_dtype, from, reinterpret_cast<float*>(to), count)) return;
  const bool small_to_float = element_size(from_dtype) <= 2 && to_dtype == DType::float32;
  visit_real(small_to_float ? to_dtype : from_dtype,
             [&]<class T>() { convert_through<T>(from_dtype, from, from_step, to_dtype, to, to_step, count); });
}

}  // namespace dimscope
