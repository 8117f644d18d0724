#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "runtime/tensor/tensor.hpp"

namespace dimscope {

inline constexpr std::size_t most_row_operands = 4;

/// A run of elements at the same logical indices in several tensors.
struct Row {
  std::array<std::byte*, most_row_operands> data{};
  std::array<std::int64_t, most_row_operands> step{};  ///< In elements.
  std::int64_t count = 0;
};

/// Visits every index of tensors that have the same sizes, on all cores, in rows that are as long as the strides allow
/// and follow the first tensor's memory.
void for_each_row(std::span<const Tensor> tensors, const std::function<void(const Row&)>& visit);

/// Converts `count` elements, which lie `from_step` and `to_step` elements apart.
void convert_row(DType from_dtype, const std::byte* from, std::int64_t from_step, DType to_dtype, std::byte* to,
                 std::int64_t to_step, std::int64_t count);

using RowMover = void (*)(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step,
                          std::int64_t count);

/// What `convert_row` does if the dtypes are the same, to choose once for many short rows.
RowMover mover_for(DType dtype);

}  // namespace dimscope
