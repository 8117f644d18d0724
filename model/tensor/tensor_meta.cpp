#include "model/tensor/tensor_meta.hpp"

#include "model/base/error.hpp"

namespace dimscope {

TensorVal make_val(DType dtype, Dims sizes, Dims strides, Release release) {
  if (sizes.size() != strides.size()) {
    fail("strides {} do not fit sizes {}", format_order(strides), format_sizes(sizes));
  }
  validate_sizes(sizes);
  DimOrder order = compiler_dim_order(sizes, strides, release);
  return {.dtype = dtype, .sizes = std::move(sizes), .strides = std::move(strides), .dim_order = std::move(order)};
}

std::uint64_t byte_count(DType dtype, DimsView sizes) {
  return static_cast<std::uint64_t>(element_count(sizes)) * element_size(dtype);
}

}  // namespace dimscope
