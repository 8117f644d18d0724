#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "runtime/tensor/refusal.hpp"
#include "runtime/tensor/tensor.hpp"

// A body computes in one of a few types, and converts its operands on the way in and out. That keeps it to two or
// three instantiations however many dtypes it takes, and costs nothing where an operand already has that type:
//
//   visit_real(self.dtype, [&]<class T>() {
//     const Values<T> in(self);
//     const Results<T> out(call.out());
//     for (std::int64_t i = 0; i < in.size(); ++i) out[i] = in[i] * 2;
//     out.store();
//   });

namespace dimscope {

template <class T>
consteval DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) return DType::float32;
  if constexpr (std::is_same_v<T, double>) return DType::float64;
  if constexpr (std::is_same_v<T, std::int64_t>) return DType::int64;
  if constexpr (std::is_same_v<T, std::int32_t>) return DType::int32;
  if constexpr (std::is_same_v<T, std::int16_t>) return DType::int16;
  if constexpr (std::is_same_v<T, std::int8_t>) return DType::int8;
  if constexpr (std::is_same_v<T, std::uint8_t>) return DType::uint8;
  if constexpr (std::is_same_v<T, bool>) return DType::boolean;
  if constexpr (std::is_same_v<T, std::complex<float>>) return DType::complex64;
  if constexpr (std::is_same_v<T, std::complex<double>>) return DType::complex128;
}

/// Calls `body.operator()<T>()` with double for float64, and float for all else.
template <class Body>
decltype(auto) visit_floating(DType dtype, Body&& body) {
  if (dtype == DType::float64) return body.template operator()<double>();
  return body.template operator()<float>();
}

/// The same, but with int64_t for integers and bool.
template <class Body>
decltype(auto) visit_real(DType dtype, Body&& body) {
  if (is_floating(dtype)) return visit_floating(dtype, body);
  return body.template operator()<std::int64_t>();
}

/// A tensor's elements as T, in logical order.
template <class T>
class Values {
 public:
  /// Throws `cannot_tell` without data, so shape inference may use it where sizes depend on values.
  explicit Values(const Tensor& tensor) : tensor_(contiguous(tensor, dtype_of<T>())), size_(tensor.numel()) {
    if (!tensor.has_data()) cannot_tell("the result depends on values that are not known");
  }

  [[nodiscard]] const T* data() const { return tensor_.as<T>(); }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }
  const T& operator[](std::int64_t index) const { return data()[index]; }
  [[nodiscard]] const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
  std::int64_t size_;
};

/// Room for a tensor's elements as T, in logical order and not initialised. Fill it, then call `store`.
template <class T>
class Results {
 public:
  explicit Results(const Tensor& out)
      : out_(out),
        room_(out.dtype == dtype_of<T>() && out.is_contiguous() ? out : empty_tensor(dtype_of<T>(), out.sizes)),
        size_(out.numel()) {}

  [[nodiscard]] T* data() const { return room_.as<T>(); }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size_; }
  T& operator[](std::int64_t index) const { return data()[index]; }
  [[nodiscard]] const Tensor& tensor() const { return room_; }

  void store() const { copy_elements(room_, out_); }

 private:
  Tensor out_;
  Tensor room_;
  std::int64_t size_;
};

}  // namespace dimscope
