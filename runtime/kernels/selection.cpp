#include "runtime/kernels/selection.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "runtime/tensor/rows.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

/// Steps through the indices of a tensor in logical order.
void step_index(Dims& index, DimsView sizes) {
  for (std::size_t dim = sizes.size(); dim-- > 0 && ++index[dim] == sizes[dim];) index[dim] = 0;
}

/// Calls `visit(number, offset)` for each element of the selection, in logical order.
template <class Visit>
void for_each_offset(const Selection& selection, Visit&& visit) {
  const Tensor& base = selection.base;
  const Tensor offsets = selection.offsets.expanded(base.sizes);
  Dims index(base.sizes.size());
  const std::int64_t count = base.numel();
  for (std::int64_t number = 0; number < count; ++number, step_index(index, base.sizes)) {
    spend(std::ssize(index));
    std::int64_t in_base = 0;
    std::int64_t in_offsets = 0;
    for (std::size_t dim = 0; dim < index.size(); ++dim) {
      in_base += index[dim] * base.strides[dim];
      in_offsets += index[dim] * offsets.strides[dim];
    }
    visit(number, in_base + offsets.as<std::int64_t>()[in_offsets]);
  }
}

Values<std::uint8_t> truths_of(const Tensor& tensor) {
  return Values<std::uint8_t>(contiguous(tensor, DType::boolean));
}

}  // namespace

Tensor offsets_along(const Tensor& tensor, std::int64_t dim, const Tensor& indices, NegativeIndices negative) {
  const std::int64_t size = tensor.size(dim);
  const std::int64_t stride = tensor.stride(dim);
  const std::int64_t lowest = negative == NegativeIndices::refused ? 0 : -size;
  Tensor offsets = empty_tensor(DType::int64, indices.sizes);
  std::ranges::transform(Values<std::int64_t>(indices), offsets.as<std::int64_t>(), [&](std::int64_t index) {
    require(index >= lowest && index < size, "index {} is out of range for dim {} of size {}", index, dim, size);
    return (index < 0 ? index + size : index) * stride;
  });
  return offsets;
}

Tensor add_offsets(const Tensor& a, const Tensor& b) {
  Tensor sum = empty_tensor(DType::int64, broadcast_sizes(a.sizes, b.sizes));
  std::ranges::transform(Values<std::int64_t>(a.expanded(sum.sizes)), Values<std::int64_t>(b.expanded(sum.sizes)),
                         sum.as<std::int64_t>(), std::plus());
  return sum;
}

Tensor with_trailing_dims(Tensor tensor, std::int64_t count) {
  while (count-- > 0) tensor = tensor.unsqueezed(-1);
  return tensor;
}

std::int64_t count_nonzero(const Tensor& tensor) { return std::ranges::count(truths_of(tensor), 1); }

Tensor nonzero_coordinates(const Tensor& tensor) {
  const Values<std::uint8_t> truths = truths_of(tensor);
  Tensor coordinates = empty_tensor(DType::int64, {std::ranges::count(truths, 1), tensor.rank()});
  auto* next = coordinates.as<std::int64_t>();
  Dims index(tensor.sizes.size());
  for (const std::uint8_t truth : truths) {
    spend(std::ssize(index));
    if (truth != 0) next = std::ranges::copy(index, next).out;
    step_index(index, tensor.sizes);
  }
  return coordinates;
}

void read_selection(const Selection& selection, const Tensor& out) {
  const DType dtype = selection.base.dtype;
  const auto size = static_cast<std::int64_t>(element_size(dtype));
  const Tensor room = out.dtype == dtype ? out : empty_tensor(dtype, out.sizes);
  const std::array tensors{room, selection.base, selection.offsets.expanded(out.sizes)};
  for_each_row(tensors, [&](const Row& row) {
    const auto* offsets = reinterpret_cast<const std::int64_t*>(row.data[2]);
    if (row.step[2] == 0) {
      return convert_row(dtype, row.data[1] + *offsets * size, row.step[1], dtype, row.data[0], row.step[0], row.count);
    }
    for (std::int64_t i = 0; i < row.count; ++i) {
      const std::byte* from = row.data[1] + (i * row.step[1] + offsets[i * row.step[2]]) * size;
      std::memcpy(row.data[0] + i * row.step[0] * size, from, size);
    }
  });
  copy_elements(room, out);
}

void write_selection(const Tensor& values, const Selection& selection) {
  const Tensor& base = selection.base;
  const Tensor source = contiguous(values.expanded(base.sizes), base.dtype);
  const auto size = static_cast<std::int64_t>(element_size(base.dtype));
  for_each_offset(selection, [&](std::int64_t number, std::int64_t offset) {
    std::memmove(base.data + offset * size, source.data + number * size, size);
  });
}

void add_to_selection(const Tensor& values, const Selection& selection) {
  if (is_complex(values.dtype)) cannot_tell("dimscope does not accumulate complex numbers by index");
  visit_real(selection.base.dtype, [&]<class T>() {
    // Unsigned, so that an overflow wraps.
    using Total = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    const Values<T> source(values.expanded(selection.base.sizes));
    for_each_offset(selection, [&](std::int64_t number, std::int64_t offset) {
      selection.base.as<Total>()[offset] += static_cast<Total>(source[number]);
    });
  });
}

}  // namespace dimscope
