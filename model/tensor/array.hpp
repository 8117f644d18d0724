#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/base/bytes.hpp"
#include "model/tensor/dim_order.hpp"
#include "model/tensor/dtype.hpp"

namespace dimscope {

/// Immutable dense tensor data: a weight, an input, a result. A scalar has rank 0.
struct Array {
  DType dtype = DType::float32;
  Dims sizes;
  DimOrder dim_order;  ///< How `bytes` are laid out.
  Bytes bytes;
};

using NamedArrays = std::map<std::string, Array>;

/// Fails unless the sizes, the order and the number of bytes fit each other.
Array make_array(DType dtype, Dims sizes, DimOrder dim_order, Bytes bytes);

/// An array of rank 0. `Number` is how `dtype` is stored.
template <class Number>
Array scalar_array(DType dtype, Number number) {
  return make_array(dtype, {}, {}, Bytes::copy_of(std::as_bytes(std::span(&number, 1))));
}

/// The same logical values, laid out in `order`. Shares the bytes where it can.
Array with_dim_order(const Array& array, DimsView order);

/// Gathers strided storage into a dense array in `order`. Fails if an element lies outside `storage`.
Array gather_strided(DType dtype, Dims sizes, DimsView strides, const Bytes& storage, DimOrder order);

/// Converts between float32 and bfloat16, which numpy lacks.
Array widen_bfloat16(const Array& array);
Array narrow_to_bfloat16(const Array& array);

}  // namespace dimscope
