#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "model/tensor/array.hpp"
#include "model/tensor/dim_order.hpp"
#include "model/tensor/dtype.hpp"
#include "runtime/tensor/scalar.hpp"

namespace dimscope {

/// A strided view of shared storage, or only its metadata. Copies share the storage. Nothing writes to a tensor but
/// the kernel that produces it, so that the two runs can share results.
struct Tensor {
  DType dtype = DType::float32;
  Dims sizes;
  Dims strides;  ///< In elements. May be zero or negative.
  /// The program's label, which guards and assumptions read. A body reads `strides` and never this.
  DimOrder dim_order;
  std::byte* data = nullptr;          ///< The element at index zero.
  std::shared_ptr<const void> owner;  ///< Null if there is no data, as in shape inference and the static check.
  bool is_resizable = false;          ///< Of a call's out tensor: the program declares it dynamic.

  [[nodiscard]] bool has_data() const { return owner != nullptr; }
  [[nodiscard]] std::int64_t rank() const { return std::ssize(sizes); }
  [[nodiscard]] std::int64_t numel() const { return element_count(sizes); }
  /// A negative dim counts from the end. Refuses one that is out of range. Rank 0 has one dim, of size 1.
  [[nodiscard]] std::int64_t size(std::int64_t dim) const;
  [[nodiscard]] std::int64_t stride(std::int64_t dim) const;
  [[nodiscard]] bool is_contiguous() const;

  /// The storage as its own element type. Read bool as uint8_t, float16 and bfloat16 as uint16_t.
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data);
  }

  // Views. They work without data too, take negative dims, and refuse arguments that would leave the storage.
  [[nodiscard]] Tensor permuted(DimsView dims) const;
  [[nodiscard]] Tensor transposed(std::int64_t first, std::int64_t second) const;
  [[nodiscard]] Tensor sliced(std::int64_t dim, std::int64_t start, std::int64_t count, std::int64_t step = 1) const;
  [[nodiscard]] Tensor selected(std::int64_t dim, std::int64_t index) const;
  [[nodiscard]] Tensor unsqueezed(std::int64_t dim) const;
  [[nodiscard]] Tensor expanded(DimsView new_sizes) const;
  /// Any other view. The caller answers for its bounds. `offset` counts elements from `data`.
  [[nodiscard]] Tensor strided(Dims new_sizes, Dims new_strides, std::int64_t offset = 0) const;
  /// The same elements in logical order under other sizes. Copies unless this is contiguous.
  [[nodiscard]] Tensor reshaped(Dims new_sizes) const;
};

/// `dim` in [0, rank), counting a negative one from the end. Refuses otherwise. Rank 0 takes 0 and -1.
std::int64_t wrap_dim(std::int64_t dim, std::int64_t rank);
/// The sizes that both broadcast to. Refuses if there are none.
Dims broadcast_sizes(DimsView a, DimsView b);

/// Metadata without data: dense in `order`, which is contiguous if empty.
Tensor meta_tensor(DType dtype, Dims sizes, DimOrder order = {});
/// New dense storage, not initialised. Fails if it is over the memory limit.
Tensor empty_tensor(DType dtype, Dims sizes, DimOrder order = {});
Tensor zeros_tensor(DType dtype, Dims sizes, DimOrder order = {});
/// Rank 0.
Tensor scalar_tensor(DType dtype, Scalar value);

/// Shares the array's bytes, unless they are misaligned.
Tensor to_tensor(const Array& array);
/// Dense in the tensor's dim order. Shares the storage where it can.
Array to_array(const Tensor& tensor);

/// `to[i] = from[i]` in logical order: broadcasts, converts as a C++ cast does, and uses all cores. Fast for any
/// strides, transposes included. Does nothing if both are the same view.
void copy_elements(const Tensor& from, const Tensor& to);
void fill_elements(const Tensor& to, Scalar value);

// Each returns its argument, without copying, where that already fits.
Tensor contiguous(const Tensor& tensor);
/// Contiguous and of that dtype.
Tensor contiguous(const Tensor& tensor, DType dtype);
/// Dense in `order`, and labelled so.
Tensor laid_out(const Tensor& tensor, DimsView order);

/// A view in which a complex tensor gains a last dim for its two parts. A real tensor is its own.
Tensor as_real(const Tensor& tensor);

/// The element at index zero. Throws `cannot_tell` without data, and refuses an empty tensor.
Scalar first_element(const Tensor& tensor);

/// Whether both are the same elements at the same address, and so equal without a look at them.
bool is_same_view(const Tensor& a, const Tensor& b);

}  // namespace dimscope
