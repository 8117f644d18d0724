#include <algorithm>

#include "runtime/backends/tosa/operators.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope::tosa {
namespace {

Dims one_for_each_dim(const Call& call, ArgKey key, std::int64_t times = 1) {
  Dims numbers = integers_of(call, key);
  const std::int64_t rank = call.tensor(0).rank();
  require(std::ssize(numbers) == times * rank, "{} does not fit rank {}", format_sizes(numbers), rank);
  return numbers;
}

Tensors shape(const Call& call) {
  const Dims& sizes = call.ints(0);
  const Tensor out = empty_tensor(DType::int64, {std::ssize(sizes)});
  std::ranges::copy(sizes, out.as<std::int64_t>());
  return {out};
}

Tensors reshape(const Call& call) { return {aten("view_copy", {call.tensor(0), integers_of(call, 1)})}; }

Tensors transpose(const Call& call) { return {contiguous(call.tensor(0).permuted(call.ints("perms")))}; }

Tensors concatenate(const Call& call) { return {aten("cat", {call.tensors(0), call.scalar("axis")})}; }

Tensors reverse(const Call& call) { return {aten("flip", {call.tensor(0), Dims{call.integer("axis")}})}; }

Tensors tile(const Call& call) { return {aten("repeat", {call.tensor(0), one_for_each_dim(call, 1)})}; }

Tensors slice(const Call& call) {
  const Dims starts = one_for_each_dim(call, "start");
  const Dims sizes = one_for_each_dim(call, "size");
  Tensor part = call.tensor(0);
  for (std::int64_t dim = 0; dim < part.rank(); ++dim) {
    require(sizes[dim] > 0, "the slice is empty");
    part = part.sliced(dim, starts[dim], sizes[dim]);
  }
  return {contiguous(part)};
}

Tensors pad(const Call& call) {
  const Tensor& input = call.tensor(0);
  const Dims padding = checked_sizes(one_for_each_dim(call, "padding", 2));
  Dims sizes = input.sizes;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) sizes[dim] += padding[2 * dim] + padding[2 * dim + 1];
  const Tensor out = empty_tensor(input.dtype, sizes);
  fill_elements(out, number_of(call, "value"));
  Tensor inside = out;
  for (std::int64_t dim = 0; dim < out.rank(); ++dim) inside = inside.sliced(dim, padding[2 * dim], input.sizes[dim]);
  copy_elements(input, inside);
  return {out};
}

/// Each row's index, for each of its channels. `rows` is (N, K, C) and `indices` is (N, W).
Tensor index_by_channel(const Tensor& rows, const Tensor& indices) {
  require(rows.rank() == 3 && indices.rank() == 2 && rows.sizes[0] == indices.sizes[0],
          "the indices do not fit the values");
  return contiguous(indices, DType::int64).unsqueezed(2).expanded(Dims{rows.sizes[0], indices.sizes[1], rows.sizes[2]});
}

Tensors gather(const Call& call) {
  return {aten("gather", {call.tensor(0), Scalar(1), index_by_channel(call.tensor(0), call.tensor(1)), Scalar(false)})};
}

Tensors scatter(const Call& call) {
  return {aten("scatter.src",
               {call.tensor(0), Scalar(1), index_by_channel(call.tensor(0), call.tensor(1)), call.tensor(2)})};
}

}  // namespace

std::vector<NamedOperator> movement_operators() {
  return {
      {"CONCAT", concatenate},
      {"CONST_SHAPE", shape},
      {"GATHER", gather},
      {"IDENTITY", [](const Call& call) { return Tensors{call.tensor(0)}; }},
      {"PAD", pad},
      {"RESHAPE", reshape},
      {"REVERSE", reverse},
      {"SCATTER", scatter},
      {"SLICE", slice},
      {"TILE", tile},
      {"TRANSPOSE", transpose},
  };
}

}  // namespace dimscope::tosa
