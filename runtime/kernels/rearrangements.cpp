// Operators that repeat, rotate, regroup or mask a tensor's elements, in ways that no single view describes.

#include <algorithm>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"

namespace dimscope {
namespace {

/// Self with leading dims of size 1, so that it has one for each repeat.
Tensor repeated_tile(const Call& call) {
  const Tensor& tile = call.tensor("self");
  const std::int64_t rank = std::ssize(call.ints("repeats"));
  require(rank >= tile.rank(), "there are {} repeats for {} dims", rank, tile.rank());
  Dims sizes = tile.sizes;
  sizes.insert(sizes.begin(), rank - tile.rank(), 1);
  return tile.expanded(checked_sizes(std::move(sizes)));
}

Shapes infer_repeat(const Call& call) {
  Shape shape = shape_of(repeated_tile(call));
  std::ranges::transform(shape.sizes, call.ints("repeats"), shape.sizes.begin(), checked_product);
  return {shape};
}

void run_repeat(const Call& call) {
  Tensor tile = repeated_tile(call);
  Tensor out = call.out();
  for (std::int64_t dim = out.rank(); dim-- > 0;) {
    if (out.sizes[dim] == tile.sizes[dim]) continue;
    out = split_dim(out, dim, tile.sizes[dim]);
    tile = tile.unsqueezed(dim);
  }
  copy_elements(tile, out);
}

Shapes infer_roll(const Call& call) {
  const Dims& dims = call.ints("dims");
  const std::size_t shifts = call.ints("shifts").size();
  require(shifts == std::max<std::size_t>(dims.size(), 1), "there are {} shifts for {} dims", shifts, dims.size());
  for (const std::int64_t dim : dims) existing_dim(dim, call.tensor("self"));
  return like_self(call);
}

Tensor rolled(const Tensor& tensor, std::int64_t dim, std::int64_t shift) {
  const std::int64_t size = tensor.size(dim);
  shift = (shift % size + size) % size;
  Tensor result = empty_tensor(tensor.dtype, tensor.sizes);
  copy_elements(tensor.sliced(dim, 0, size - shift), result.sliced(dim, shift, size - shift));
  copy_elements(tensor.sliced(dim, size - shift, shift), result.sliced(dim, 0, shift));
  return result;
}

void run_roll(const Call& call) {
  Tensor result = call.tensor("self");
  const Dims& dims = call.ints("dims");
  const Dims& shifts = call.ints("shifts");
  if (dims.empty()) result = rolled(result.reshaped({result.numel()}), 0, shifts[0]).reshaped(result.sizes);
  for (std::size_t i = 0; i < dims.size(); ++i) result = rolled(result, dims[i], shifts[i]);
  copy_elements(result, call.out());
}

Shapes infer_tril(const Call& call) {
  require(call.tensor("self").rank() >= 2, "self has rank {}, and tril needs 2", call.tensor("self").rank());
  return like_self(call);
}

void run_tril(const Call& call) {
  const Tensor& out = call.out();
  const std::int64_t rows = out.size(-2);
  const std::int64_t columns = out.size(-1);
  const std::int64_t diagonal = std::clamp(call.integer("diagonal"), -rows, columns);
  const Tensor zero = zeros_tensor(out.dtype, {});
  copy_elements(call.tensor("self"), out);
  for (std::int64_t row = 0; row < rows && row + diagonal + 1 < columns; ++row) {
    const std::int64_t kept = std::max<std::int64_t>(row + diagonal + 1, 0);
    copy_elements(zero, out.selected(-2, row).sliced(-1, kept, columns - kept));
  }
}

/// The sizes of the last three dims, which are channels, height and width.
std::span<std::int64_t, 3> image_sizes(Shape& shape, std::int64_t factor) {
  require(shape.sizes.size() >= 3, "self has rank {}, and needs 3", shape.sizes.size());
  require(factor > 0, "the factor {} is not positive", factor);
  return std::span(shape.sizes).last<3>();
}

std::int64_t divided(std::int64_t size, std::int64_t divisor) {
  require(size % divisor == 0, "a dim of size {} does not divide by {}", size, divisor);
  return size / divisor;
}

Shapes infer_pixel_shuffle(const Call& call) {
  Shape shape = shape_of(call.tensor("self"));
  const std::int64_t factor = call.integer("upscale_factor");
  const auto sizes = image_sizes(shape, factor);
  sizes[0] = divided(sizes[0], checked_product(factor, factor));
  for (std::int64_t& size : sizes.last<2>()) size = checked_product(size, factor);
  return {shape};
}

Shapes infer_pixel_unshuffle(const Call& call) {
  Shape shape = shape_of(call.tensor("self"));
  const std::int64_t factor = call.integer("downscale_factor");
  const auto sizes = image_sizes(shape, factor);
  sizes[0] = checked_product(sizes[0], checked_product(factor, factor));
  for (std::int64_t& size : sizes.last<2>()) size = divided(size, factor);
  return {shape};
}

/// [C * r * r, H, W] as [C, r, r, H, W].
Tensor blocks_in_channels(const Tensor& tensor, std::int64_t factor) {
  return split_dim(split_dim(tensor, -3, factor), -4, factor);
}

/// [C, H * r, W * r] as [C, r, r, H, W].
Tensor blocks_in_space(const Tensor& tensor, std::int64_t factor) {
  const Tensor split = split_dim(split_dim(tensor, -1, factor), -3, factor);
  return split.transposed(-4, -3).transposed(-2, -1).transposed(-3, -2);
}

void run_pixel_shuffle(const Call& call) {
  const std::int64_t factor = call.integer("upscale_factor");
  copy_elements(blocks_in_channels(call.tensor("self"), factor), blocks_in_space(call.out(), factor));
}

void run_pixel_unshuffle(const Call& call) {
  const std::int64_t factor = call.integer("downscale_factor");
  copy_elements(blocks_in_space(call.tensor("self"), factor), blocks_in_channels(call.out(), factor));
}

}  // namespace

Kernels rearrangement_kernels() {
  const Guard real_types = dtype_in({"self"}, dtypes::realhbbf16);
  return {
      {.name = "aten::repeat.out", .infer = infer_repeat, .run = run_repeat, .guards = default_order_copy_guards()},
      {.name = "aten::roll.out",
       .infer = infer_roll,
       .run = run_roll,
       .guards = {guard("dims is not empty", [](const Call& call) { return !call.ints("dims").empty(); }),
                  same_dtype({"self", "out"}), same_dim_order({"self", "out"}), real_types},
       .assumes = {slabs_as_if_contiguous({"self", "out"})}},
      {.name = "aten::tril.out",
       .infer = infer_tril,
       .run = run_tril,
       .guards = default_order_copy_guards() + real_types},
      {.name = "aten::pixel_shuffle.out",
       .infer = infer_pixel_shuffle,
       .run = run_pixel_shuffle,
       .guards = default_order_copy_guards()},
      {.name = "aten::pixel_unshuffle.out",
       .infer = infer_pixel_unshuffle,
       .run = run_pixel_unshuffle,
       .guards = {same_dtype({"self", "out"}), default_dim_order({"self", "out"}).since({1, 6})},
       .assumes = {as_if_contiguous({"self", "out"}).until({1, 5})}},
  };
}

}  // namespace dimscope
