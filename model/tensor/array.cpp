#include "model/tensor/array.hpp"

#include <algorithm>
#include <cstring>

#include "model/base/error.hpp"
#include "model/program/validate.hpp"
#include "model/tensor/tensor_meta.hpp"

namespace dimscope {
namespace {

/// The elements from the first to one past the last that these strides reach.
std::uint64_t extent(DimsView sizes, DimsView strides) {
  if (strides.size() != sizes.size()) {
    fail("strides {} do not fit sizes {}", format_order(strides), format_sizes(sizes));
  }
  if (element_count(sizes) == 0) return 0;
  std::uint64_t last = 0;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    std::int64_t reach = 0;
    if (strides[dim] < 0 || __builtin_mul_overflow(strides[dim], sizes[dim] - 1, &reach) || reach > (1LL << 52)) {
      fail("strides {} are out of range", format_order(strides));
    }
    last += reach;
  }
  return last + 1;
}

template <class From, class To>
Array convert(const Array& array, DType dtype, To (*convert_one)(From)) {
  const std::int64_t count = element_count(array.sizes);
  std::vector<std::byte> converted(count * sizeof(To));
  for (std::int64_t i = 0; i < count; ++i) {
    From from;
    std::memcpy(&from, array.bytes.data() + i * sizeof from, sizeof from);
    const To to = convert_one(from);
    std::memcpy(converted.data() + i * sizeof to, &to, sizeof to);
  }
  return {dtype, array.sizes, array.dim_order, Bytes(std::move(converted))};
}

}  // namespace

Array make_array(DType dtype, Dims sizes, DimOrder dim_order, Bytes bytes) {
  validate_layout(sizes, dim_order);
  if (bytes.size() != byte_count(dtype, sizes)) {
    fail("{} {} takes {} bytes, but there are {}", name_of(dtype), format_sizes(sizes), byte_count(dtype, sizes),
         bytes.size());
  }
  return {dtype, std::move(sizes), std::move(dim_order), std::move(bytes)};
}

Array with_dim_order(const Array& array, DimsView order) {
  const Dims strides = strides_for(array.sizes, array.dim_order);
  return gather_strided(array.dtype, array.sizes, strides, array.bytes, DimOrder(order.begin(), order.end()));
}

Array gather_strided(DType dtype, Dims sizes, DimsView strides, const Bytes& storage, DimOrder order) {
  validate_layout(sizes, order);
  const std::size_t width = element_size(dtype);
  const Bytes source = storage.slice(0, extent(sizes, strides) * width);
  if (source.empty() || is_dense_in(sizes, strides, order)) {
    return make_array(dtype, std::move(sizes), std::move(order), source);
  }

  std::vector<std::byte> gathered(byte_count(dtype, sizes));
  Dims position(sizes.size());
  std::int64_t from = 0;
  for (std::size_t to = 0; to < gathered.size(); to += width) {
    std::memcpy(&gathered[to], source.data() + from * width, width);
    for (std::size_t i = order.size(); i-- > 0;) {
      const std::int64_t dim = order[i];
      if (++position[dim] < sizes[dim]) {
        from += strides[dim];
        break;
      }
      from -= strides[dim] * (sizes[dim] - 1);
      position[dim] = 0;
    }
  }
  return {dtype, std::move(sizes), std::move(order), Bytes(std::move(gathered))};
}

Array widen_bfloat16(const Array& array) {
  return array.dtype == DType::bfloat16 ? convert(array, DType::float32, bfloat16_to_float) : array;
}

Array narrow_to_bfloat16(const Array& array) {
  return array.dtype == DType::float32 ? convert(array, DType::bfloat16, float_to_bfloat16) : array;
}

}  // namespace dimscope
