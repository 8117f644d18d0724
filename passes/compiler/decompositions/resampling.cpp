#include <array>

#include "model/base/since.hpp"
#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

/// One spatial dim of a resize.
struct Axis {
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::optional<double> factor;
};

std::vector<Axis> axes_of(const Call& call) {
  const Tensor x = call.self();
  std::vector<Axis> axes;
  for (std::int64_t dim = 2; dim < x.rank(); ++dim) {
    Axis axis{.from = x.size(dim)};
    if (call.has("output_size")) {
      axis.to = call.integers("output_size").at(axes.size());
    } else {
      axis.factor = call.reals("scale_factors").at(axes.size());
      if (!(*axis.factor > 0 && *axis.factor < 1e4)) fail("its scale factor {} is out of range", *axis.factor);
      axis.to = static_cast<std::int64_t>(static_cast<double>(axis.from) * *axis.factor);
    }
    positive(axis.to, "an output size");
    axes.push_back(axis);
  }
  return axes;
}

/// Input elements for each output element.
double step_of(const Axis& axis) {
  return axis.factor ? 1 / *axis.factor : static_cast<double>(axis.from) / static_cast<double>(axis.to);
}

/// Where in the input each output element lies, given the elements' numbers.
Tensor source_positions(const Tensor& numbers, const Axis& axis, bool align_corners) {
  if (!align_corners) return (numbers + 0.5) * step_of(axis) - 0.5;
  if (axis.to == 1) return numbers * 0;
  return numbers * (static_cast<double>(axis.from - 1) / static_cast<double>(axis.to - 1));
}

Tensor gather_spatial(const Tensor& x, const std::vector<Tensor>& spatial) {
  std::vector<std::optional<Tensor>> indices(2);
  indices.insert(indices.end(), spatial.begin(), spatial.end());
  return x.op("index.Tensor", {indices});
}

Tensor nearest(const Call& call) {
  const Tensor x = call.self().widened();
  const std::vector<Axis> axes = axes_of(call);
  std::vector<Tensor> indices;
  for (const Axis& axis : axes) {
    const Tensor centres = call.arange(0, axis.to, DType::float32) + (call.is("exact") ? 0.5 : 0.0);
    Tensor index = (centres * step_of(axis)).to(DType::int64);
    for (std::size_t later = indices.size() + 1; later < axes.size(); ++later) index = index.unsqueeze(-1);
    indices.push_back(index);
  }
  const Tensor result = gather_spatial(x, indices);
  const bool keeps_format = x.rank() == 4 || (x.rank() == 5 && call.release() >= since::nearest_3d_keeps_its_format);
  return (keeps_format ? result.contiguous(x.suggested_format()) : result).to(call.self().dtype());
}

Tensor floating_input(const Call& call) {
  if (!is_floating(call.self().dtype())) fail("we interpolate only floating-point tensors");
  return call.self().widened();
}

Tensor linear(const Call& call) {
  const Tensor x = floating_input(call);
  const std::vector<Axis> axes = axes_of(call);
  if (axes.size() > 3) fail("its input has too many dims");
  std::vector<Tensor> positions;
  std::vector<std::array<Tensor, 2>> neighbours;
  for (const Axis& axis : axes) {
    Dims sizes(axes.size() - positions.size(), 1);
    sizes[0] = axis.to;
    const Tensor numbers = call.arange(0, axis.to).to(x.dtype());
    positions.push_back(source_positions(numbers, axis, call.flag("align_corners")).clamp(0.0, none).reshape(sizes));
    const Tensor below = positions.back().to(DType::int64);
    neighbours.push_back({below, (below + 1).clamp(none, axis.from - 1)});
  }
  std::vector<Tensor> corners;
  for (std::size_t corner = 0; corner < std::size_t{1} << axes.size(); ++corner) {
    std::vector<Tensor> indices;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      indices.push_back(neighbours[i][(corner >> (axes.size() - 1 - i)) & 1]);
    }
    corners.push_back(gather_spatial(x, indices));
  }
  for (std::size_t i = axes.size(); i-- > 0;) {
    const Tensor fraction = (positions[i] - neighbours[i][0]).clamp(0.0, 1.0);
    std::vector<Tensor> blended;
    for (std::size_t k = 0; k < corners.size(); k += 2) {
      blended.push_back(corners[k] + (corners[k + 1] - corners[k]) * fraction);
    }
    corners = blended;
  }
  return corners[0].contiguous(x.suggested_format()).to(call.self().dtype());
}

/// The weights of the four neighbours, by Keys' kernel with a = -0.75.
std::array<Tensor, 4> cubic_weights(const Tensor& fraction) {
  constexpr double a = -0.75;
  const Tensor near = stack({fraction, subtract_from(1.0, fraction)}, 0);
  const Tensor far = stack({fraction + 1.0, subtract_from(2.0, fraction)}, 0);
  const Tensor far_weights = ((far * a - 5 * a) * far + 8 * a) * far - 4 * a;
  const Tensor near_weights = (near * (a + 2) - (a + 3)) * near * near + 1;
  const std::vector<Tensor> outer = far_weights.unbind(0);
  const std::vector<Tensor> inner = near_weights.unbind(0);
  return {outer[0], inner[0], inner[1], outer[1]};
}

Tensor weighted_sum(const std::vector<Tensor>& values, const std::array<Tensor, 4>& weights) {
  Tensor total = values[0] * weights[0];
  for (std::size_t i = 1; i < weights.size(); ++i) total = total + values[i] * weights[i];
  return total;
}

Tensor bicubic(const Call& call) {
  const Tensor x = floating_input(call);
  const std::vector<Axis> axes = axes_of(call);
  const Tensor row_numbers = call.arange(0, axes.at(0).to).to(x.dtype());
  const Tensor column_numbers = call.arange(0, axes.at(1).to).to(x.dtype());
  const Tensor across = source_positions(column_numbers, axes[1], call.flag("align_corners"));
  const Tensor down = source_positions(row_numbers, axes[0], call.flag("align_corners")).unsqueeze(-1);
  const Tensor left = across.op("floor");
  const Tensor top = down.op("floor");
  const Tensor row_fraction = (down - top).clamp(0.0, 1.0);
  const Tensor column_fraction = (across - left).clamp(0.0, 1.0);
  const Tensor column = left.to(DType::int64);
  const Tensor row = top.to(DType::int64);
  const std::array rows{row - 1, row, row + 1, row + 2};
  const std::array columns{column - 1, column, column + 1, column + 2};
  const std::array column_weights = cubic_weights(column_fraction);
  const std::array row_weights = cubic_weights(row_fraction);

  std::vector<Tensor> blended_rows;
  for (const Tensor& y : rows) {
    std::vector<Tensor> samples;
    for (const Tensor& at : columns) {
      samples.push_back(gather_spatial(x, {y.clamp(0, axes[0].from - 1), at.clamp(0, axes[1].from - 1)}));
    }
    blended_rows.push_back(weighted_sum(samples, column_weights));
  }
  return weighted_sum(blended_rows, row_weights).contiguous(x.suggested_format()).to(call.self().dtype());
}

/// Splits the last three dims as `split` says, reorders the five, and merges them again.
Tensor shuffle_pixels(const Tensor& x, const Dims& split, const Dims& order, const Dims& merged) {
  Dims batch = x.sizes();
  batch.resize(static_cast<std::size_t>(x.wrap(-3)));
  Dims dims = iota(std::ssize(batch));
  for (const std::int64_t dim : order) dims.push_back(std::ssize(batch) + dim);
  const Tensor result = x.view(joined(batch, split)).permute(dims).reshape(joined(batch, merged));
  return result.op("clone", {}, {{"memory_format", x.suggested_format()}});
}

Tensor pixel_shuffle(const Call& call) {
  const Tensor x = call.self();
  const std::int64_t r = positive(call.integer("upscale_factor"), "the factor");
  const std::int64_t channels = x.size(-3) / (r * r);
  return shuffle_pixels(x, {channels, r, r, x.size(-2), x.size(-1)}, {0, 3, 1, 4, 2},
                        {channels, x.size(-2) * r, x.size(-1) * r});
}

Tensor pixel_unshuffle(const Call& call) {
  const Tensor x = call.self();
  const std::int64_t r = positive(call.integer("downscale_factor"), "the factor");
  const std::int64_t height = x.size(-2) / r;
  const std::int64_t width = x.size(-1) / r;
  return shuffle_pixels(x, {x.size(-3), height, r, width, r}, {0, 2, 4, 1, 3}, {x.size(-3) * r * r, height, width});
}

Tensor channel_shuffle(const Call& call) {
  const Tensor x = call.self();
  const std::int64_t groups = positive(call.integer("groups"), "groups");
  return x.op("unflatten.int", {1, Dims{groups, x.size(1) / groups}})
      .transpose(1, 2)
      .reshape(x.sizes())
      .contiguous()
      .detached();
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"_upsample_nearest_exact1d.vec _upsample_nearest_exact2d.vec _upsample_nearest_exact3d.vec", nearest},
    {"channel_shuffle", channel_shuffle},
    {"pixel_shuffle", pixel_shuffle},
    {"pixel_unshuffle", pixel_unshuffle},
    {"upsample_bicubic2d.vec", bicubic},
    {"upsample_linear1d.vec upsample_trilinear3d.vec", linear},
    {"upsample_nearest1d.vec upsample_nearest3d.vec", nearest},
});

}  // namespace

Decompositions resampling_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
