#include "runtime/tensor/tensor.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "model/tensor/tensor_meta.hpp"
#include "runtime/tensor/dtypes.hpp"
#include "runtime/tensor/refusal.hpp"
#include "runtime/tensor/rows.hpp"
#include "runtime/tensor/storage.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

constexpr std::int64_t operations_per_view = 200;

Tensor copied(const Tensor& tensor, DType dtype, DimOrder order) {
  if (!tensor.has_data()) return meta_tensor(dtype, tensor.sizes, std::move(order));
  Tensor copy = empty_tensor(dtype, tensor.sizes, std::move(order));
  copy_elements(tensor, copy);
  return copy;
}

}  // namespace

std::int64_t wrap_dim(std::int64_t dim, std::int64_t rank) {
  const std::int64_t count = std::max<std::int64_t>(rank, 1);
  require(dim >= -count && dim < count, "dim {} is out of range for rank {}", dim, rank);
  return dim < 0 ? dim + count : dim;
}

Dims broadcast_sizes(DimsView a, DimsView b) {
  const auto [shorter, longer] = a.size() < b.size() ? std::pair(a, b) : std::pair(b, a);
  Dims sizes(longer.begin(), longer.end());
  auto size = sizes.end() - std::ssize(shorter);
  for (const std::int64_t other : shorter) {
    if (*size == 1) *size = other;
    if (other != 1 && other != *size) {
      refuse(fmt::format("{} and {} do not broadcast", format_sizes(a), format_sizes(b)));
    }
    ++size;
  }
  return sizes;
}

std::int64_t Tensor::size(std::int64_t dim) const {
  dim = wrap_dim(dim, rank());
  return sizes.empty() ? 1 : sizes[dim];
}

std::int64_t Tensor::stride(std::int64_t dim) const {
  dim = wrap_dim(dim, rank());
  return strides.empty() ? 1 : strides[dim];
}

bool Tensor::is_contiguous() const {
  std::int64_t expected = 1;
  for (std::size_t dim = sizes.size(); dim-- > 0;) {
    if (sizes[dim] != 1 && strides[dim] != expected) return numel() == 0;
    expected *= sizes[dim];
  }
  return true;
}

Tensor Tensor::strided(Dims new_sizes, Dims new_strides, std::int64_t offset) const {
  spend(operations_per_view);  // Views of an empty tensor can be all that a long loop does.
  DimOrder order = contiguous_order(new_sizes.size());
  const bool moves = has_data() && !std::ranges::contains(new_sizes, 0);
  std::byte* first = moves ? data + offset * static_cast<std::int64_t>(element_size(dtype)) : data;
  return {dtype, std::move(new_sizes), std::move(new_strides), std::move(order), first, owner};
}

Tensor Tensor::permuted(DimsView dims) const {
  Dims wrapped;
  for (const std::int64_t dim : dims) wrapped.push_back(wrap_dim(dim, rank()));
  if (dims.size() != sizes.size() || !is_permutation(wrapped)) {
    refuse(fmt::format("{} is not a permutation of {} dims", format_order(dims), rank()));
  }
  Dims new_sizes;
  Dims new_strides;
  for (const std::int64_t dim : wrapped) {
    new_sizes.push_back(sizes[dim]);
    new_strides.push_back(strides[dim]);
  }
  return strided(std::move(new_sizes), std::move(new_strides));
}

Tensor Tensor::transposed(std::int64_t first, std::int64_t second) const {
  first = wrap_dim(first, rank());
  second = wrap_dim(second, rank());
  Dims dims = contiguous_order(sizes.size());
  if (first != second) std::swap(dims[first], dims[second]);
  return permuted(dims);
}

Tensor Tensor::sliced(std::int64_t dim, std::int64_t start, std::int64_t count, std::int64_t step) const {
  require(rank() > 0, "a tensor of rank 0 has no dim to slice");
  dim = wrap_dim(dim, rank());
  if (count == 0) start = 0;
  if (count <= 1) step = 1;
  const std::int64_t size = sizes[dim];
  const bool starts_inside = start >= 0 && start < size && count <= size && step > -size - 1 && step <= size;
  const auto room = [&] { return step < 0 ? start : size - 1 - start; };
  const bool inside = count > 0 && starts_inside && (step == 0 || count - 1 <= room() / std::abs(step));
  require(count == 0 || inside, "{} elements from {} in steps of {} leave a dim of size {}", count, start, step, size);
  Tensor view = strided(sizes, strides, count == 0 ? 0 : start * strides[dim]);
  view.sizes[dim] = count;
  view.strides[dim] *= step;
  return view;
}

Tensor Tensor::selected(std::int64_t dim, std::int64_t index) const {
  require(rank() > 0, "a tensor of rank 0 has no dim to select from");
  dim = wrap_dim(dim, rank());
  require(index >= -sizes[dim] && index < sizes[dim], "index {} is out of range for a dim of size {}", index,
          sizes[dim]);
  Dims new_sizes = sizes;
  Dims new_strides = strides;
  new_sizes.erase(new_sizes.begin() + dim);
  new_strides.erase(new_strides.begin() + dim);
  return strided(std::move(new_sizes), std::move(new_strides), (index < 0 ? index + sizes[dim] : index) * strides[dim]);
}

Tensor Tensor::unsqueezed(std::int64_t dim) const {
  dim = wrap_dim(dim, rank() + 1);
  Dims new_sizes = sizes;
  Dims new_strides = strides;
  new_sizes.insert(new_sizes.begin() + dim, 1);
  new_strides.insert(new_strides.begin() + dim, dim < rank() ? sizes[dim] * strides[dim] : 1);
  return strided(std::move(new_sizes), std::move(new_strides));
}

Tensor Tensor::expanded(DimsView new_sizes) const {
  const std::int64_t added = std::ssize(new_sizes) - rank();
  Dims new_strides(new_sizes.size(), 0);
  bool fits = added >= 0;
  for (std::int64_t dim = 0; fits && dim < rank(); ++dim) {
    if (sizes[dim] == new_sizes[added + dim]) {
      new_strides[added + dim] = strides[dim];
    } else {
      fits = sizes[dim] == 1;
    }
  }
  if (!fits) refuse(fmt::format("{} does not broadcast to {}", format_sizes(sizes), format_sizes(new_sizes)));
  return strided({new_sizes.begin(), new_sizes.end()}, std::move(new_strides));
}

Tensor Tensor::reshaped(Dims new_sizes) const {
  validate_sizes(new_sizes);
  if (element_count(new_sizes) != numel()) {
    refuse(fmt::format("{} cannot be viewed as {}", format_sizes(sizes), format_sizes(new_sizes)));
  }
  Dims new_strides = contiguous_strides(new_sizes);
  return contiguous(*this).strided(std::move(new_sizes), std::move(new_strides));
}

Tensor meta_tensor(DType dtype, Dims sizes, DimOrder order) {
  validate_sizes(sizes);
  if (order.empty()) order = contiguous_order(sizes.size());
  Dims strides = strides_for(sizes, order);
  return {dtype, std::move(sizes), std::move(strides), std::move(order)};
}

Tensor empty_tensor(DType dtype, Dims sizes, DimOrder order) {
  Tensor tensor = meta_tensor(dtype, std::move(sizes), std::move(order));
  auto storage = allocate_storage(byte_count(dtype, tensor.sizes));
  tensor.data = storage.get();
  tensor.owner = std::move(storage);
  return tensor;
}

Tensor zeros_tensor(DType dtype, Dims sizes, DimOrder order) {
  Tensor tensor = empty_tensor(dtype, std::move(sizes), std::move(order));
  std::memset(tensor.data, 0, byte_count(dtype, tensor.sizes));
  return tensor;
}

Tensor scalar_tensor(DType dtype, Scalar value) {
  Tensor tensor = empty_tensor(dtype, {});
  visit_real(value.dtype(), [&]<class T>() {
    const T number = value.to<T>();
    convert_row(dtype_of<T>(), reinterpret_cast<const std::byte*>(&number), 1, dtype, tensor.data, 1, 1);
  });
  return tensor;
}

Tensor to_tensor(const Array& array) {
  if (array.bytes.empty() || reinterpret_cast<std::uintptr_t>(array.bytes.data()) % element_size(array.dtype) != 0) {
    Tensor tensor = empty_tensor(array.dtype, array.sizes, array.dim_order);
    std::copy_n(array.bytes.data(), byte_count(array.dtype, array.sizes), tensor.data);
    return tensor;
  }
  Tensor tensor = meta_tensor(array.dtype, array.sizes, array.dim_order);
  tensor.data = const_cast<std::byte*>(array.bytes.data());
  tensor.owner = std::make_shared<Bytes>(array.bytes);
  return tensor;
}

Array to_array(const Tensor& tensor) {
  const Tensor dense = laid_out(tensor, tensor.dim_order);
  const Bytes bytes(dense.owner, {dense.data, byte_count(dense.dtype, dense.sizes)});
  return {dense.dtype, dense.sizes, dense.dim_order, bytes};
}

void copy_elements(const Tensor& from, const Tensor& to) {
  if (to.numel() == 0 || is_same_view(from, to)) return;
  if (!from.has_data() || !to.has_data()) cannot_tell("an operand's values are not known");
  const std::array tensors{to, from.expanded(to.sizes)};
  if (from.dtype == to.dtype) {
    return for_each_row(tensors, [move = mover_for(to.dtype)](const Row& row) {
      move(row.data[1], row.step[1], row.data[0], row.step[0], row.count);
    });
  }
  for_each_row(tensors, [&](const Row& row) {
    convert_row(from.dtype, row.data[1], row.step[1], to.dtype, row.data[0], row.step[0], row.count);
  });
}

void fill_elements(const Tensor& to, Scalar value) { copy_elements(scalar_tensor(to.dtype, value), to); }

Tensor contiguous(const Tensor& tensor) { return contiguous(tensor, tensor.dtype); }

Tensor contiguous(const Tensor& tensor, DType dtype) {
  if (tensor.dtype != dtype || !tensor.is_contiguous()) return copied(tensor, dtype, {});
  return tensor.strided(tensor.sizes, contiguous_strides(tensor.sizes));
}

Tensor laid_out(const Tensor& tensor, DimsView order) {
  DimOrder label(order.begin(), order.end());
  if (!is_dense_in(tensor.sizes, tensor.strides, order)) return copied(tensor, tensor.dtype, std::move(label));
  return {tensor.dtype, tensor.sizes, strides_for(tensor.sizes, order), std::move(label), tensor.data, tensor.owner};
}

Tensor as_real(const Tensor& tensor) {
  if (!is_complex(tensor.dtype)) return tensor;
  Tensor parts = tensor.unsqueezed(-1);
  parts.dtype = real_part_of(tensor.dtype);
  for (std::int64_t& stride : parts.strides) stride *= 2;
  parts.sizes.back() = 2;
  parts.strides.back() = 1;
  return parts;
}

Scalar first_element(const Tensor& tensor) {
  require(tensor.numel() > 0, "an empty tensor has no first element");
  const Tensor first = tensor.strided({}, {});
  if (is_floating(tensor.dtype) || is_complex(tensor.dtype)) return Values<double>(first)[0];
  const std::int64_t integer = Values<std::int64_t>(first)[0];
  return tensor.dtype == DType::boolean ? Scalar(integer != 0) : Scalar(integer);
}

bool is_same_view(const Tensor& a, const Tensor& b) {
  if (a.data != b.data || a.dtype != b.dtype || a.sizes != b.sizes) return false;
  for (std::size_t dim = 0; dim < a.sizes.size(); ++dim) {
    if (a.sizes[dim] != 1 && a.strides[dim] != b.strides[dim]) return a.numel() == 0;
  }
  return true;
}

}  // namespace dimscope
