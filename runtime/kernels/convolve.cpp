#include "runtime/kernels/convolve.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/kernels/matrix.hpp"
#include "runtime/tensor/refusal.hpp"

namespace dimscope {
namespace {

/// Patches are gathered a band of the image at a time, so that memory stays bounded and mostly in the cache.
constexpr std::int64_t band_elements = 1 << 20;

bool has_channels_innermost(const Tensor& image) { return image.sizes[1] > 1 && image.strides[1] == 1; }

/// (0, 2, 3, ..., 1), at any rank.
DimOrder channels_innermost(std::int64_t rank) {
  DimOrder order = contiguous_order(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

DimOrder order_like(const Tensor& image) {
  return has_channels_innermost(image) ? channels_innermost(image.rank()) : contiguous_order(image.rank());
}

/// The tensor itself if products can be written straight into it, and otherwise storage laid out like it.
Tensor room_for(const Tensor& out, DType dtype) {
  const DimOrder order = order_like(out);
  return out.dtype == dtype && is_dense_in(out.sizes, out.strides, order) ? out : empty_tensor(dtype, out.sizes, order);
}

Tensor without_padding(Tensor image, const Window& window, DimsView sizes) {
  for (std::int64_t i = 0; i < std::ssize(window); ++i) image = image.sliced(2 + i, window[i].before, sizes[2 + i]);
  return image;
}

Dims padded_sizes(const Tensor& image, const Window& window) {
  Dims sizes = image.sizes;
  for (std::size_t i = 0; i < window.size(); ++i) sizes[2 + i] += window[i].before + window[i].after;
  return sizes;
}

Tensor padded(const Tensor& image, const Window& window, DType dtype) {
  const Dims sizes = padded_sizes(image, window);
  if (sizes == image.sizes) return converted(image, dtype);
  Tensor result = zeros_tensor(dtype, sizes, order_like(image));
  copy_elements(image, without_padding(result, window, image.sizes));
  return result;
}

/// A view of a padded image as (N, C, taps..., positions...).
Tensor patches_of(const Tensor& image, const Window& window, DimsView positions) {
  const std::size_t rank = window.size();
  Dims sizes(2 + 2 * rank);
  Dims strides(sizes.size());
  std::copy_n(image.sizes.begin(), 2, sizes.begin());
  std::copy_n(image.strides.begin(), 2, strides.begin());
  for (std::size_t i = 0; i < rank; ++i) {
    sizes[2 + i] = window[i].kernel;
    sizes[2 + rank + i] = positions[i];
    strides[2 + i] = window[i].kernel == 1 ? 1 : window[i].dilation * image.strides[2 + i];
    strides[2 + rank + i] = positions[i] == 1 ? 1 : window[i].stride * image.strides[2 + i];
  }
  return image.strided(std::move(sizes), std::move(strides));
}

DimsView spatial_sizes(const Tensor& tensor) { return DimsView(tensor.sizes).subspan(2); }

/// Fixes the dims from `first` on, which are a window's taps, at tap number `tap`.
Tensor at_tap(Tensor tensor, std::int64_t first, const Window& window, std::int64_t tap) {
  for (std::int64_t i = std::ssize(window); i-- > 0; tap /= window[i].kernel) {
    tensor = tensor.selected(first + i, tap % window[i].kernel);
  }
  return tensor;
}

Tensor channel_group(const Tensor& tensor, std::int64_t dim, std::int64_t group, std::int64_t groups) {
  const std::int64_t count = tensor.sizes[dim] / groups;
  return tensor.sliced(dim, group * count, count);
}

/// One number a channel, shaped to broadcast over an image.
Tensor over_image(const Tensor& per_channel, std::int64_t rank) {
  Dims sizes(rank - 1, 1);
  sizes[0] = per_channel.numel();
  return per_channel.reshaped(std::move(sizes));
}

/// Each output channel reads one input channel, so a product would have a single row. Sums over the taps instead.
void convolve_depthwise(const Window& window, const Tensor& patches, const Tensor& weight, const Tensor& out) {
  const std::int64_t channels = patches.sizes[1];
  const std::int64_t multiplier = out.sizes[1] / channels;
  for (std::int64_t tap = 0; tap < element_count(spatial_sizes(weight)); ++tap) {
    const Tensor factors = at_tap(weight, 2, window, tap);
    for (std::int64_t copy = 0; copy < multiplier; ++copy) {
      add_products(out.sliced(1, copy, channels, multiplier), at_tap(patches, 2, window, tap),
                   over_image(factors.sliced(0, copy, channels, multiplier), out.rank()));
    }
  }
}

/// (C, taps..., positions...) as a matrix with a column for each position. Its rows are in the order (taps..., C) if
/// `channels_last`, which makes the copy, if one is needed, follow the image's memory.
Tensor patch_matrix(const Tensor& patches, std::int64_t rank, bool channels_last) {
  if (!channels_last) return as_matrix(patches, 1 + rank);
  Dims dims(patches.rank(), 0);  // Positions, taps, and last the channels.
  std::iota(dims.begin(), dims.begin() + rank, 1 + rank);
  std::iota(dims.begin() + rank, dims.end() - 1, 1);
  return as_matrix(patches.permuted(dims), rank).transposed(0, 1);
}

void convolve_by_products(const Convolution& convolution, const Tensor& patches, const Tensor& weight,
                          const Tensor& out, Into into) {
  const std::int64_t rank = std::ssize(convolution.window);
  const std::int64_t groups = convolution.groups;
  const bool channels_last = has_channels_innermost(patches);
  const Tensor filters = as_matrix(channels_last ? weight.permuted(channels_innermost(weight.rank())) : weight, 1);

  const std::int64_t height = out.sizes[2];
  const std::int64_t row_positions = element_count(spatial_sizes(out)) / height;
  const std::int64_t band = std::clamp<std::int64_t>(band_elements / row_positions / filters.sizes[1], 1, height);
  const std::int64_t bands = (height + band - 1) / band;
  const std::int64_t filter_elements = filters.numel() / groups;
  const double operations = static_cast<double>(filter_elements) * static_cast<double>(band * row_positions);
  for_each_product(out.sizes[0] * groups * bands, operations, [&](std::int64_t task) {
    const std::int64_t image = task / bands / groups;
    const std::int64_t group = task / bands % groups;
    const std::int64_t top = height * (task % bands) / bands;
    const std::int64_t rows = height * (task % bands + 1) / bands - top;
    const Tensor from = channel_group(patches.selected(0, image), 0, group, groups).sliced(1 + rank, top, rows);
    const Tensor to = channel_group(out.selected(0, image), 0, group, groups).sliced(1, top, rows);
    multiply_matrices(channel_group(filters, 0, group, groups), patch_matrix(from, rank, channels_last),
                      as_matrix(to, 1), into);
  });
}

void convolve_forward(const Convolution& convolution, const Tensor& input, const Tensor& weight, const Tensor* bias,
                      const Tensor& out) {
  const Tensor room = room_for(out, weight.dtype);
  const Window& window = convolution.window;
  const Tensor patches = patches_of(padded(input, window, weight.dtype), window, spatial_sizes(out));
  const bool depthwise = convolution.groups > 1 && weight.sizes[1] == 1;
  if (bias != nullptr) {
    copy_elements(over_image(*bias, out.rank()), room);
  } else if (depthwise) {
    fill_elements(room, 0);
  }
  if (depthwise) {
    convolve_depthwise(window, patches, weight, room);
  } else {
    convolve_by_products(convolution, patches, weight, room, bias != nullptr ? Into::accumulate : Into::overwrite);
  }
  copy_elements(room, out);
}

/// Each tap adds one product of the whole input to a strided part of the padded result.
void convolve_transposed(const Convolution& convolution, const Tensor& input, const Tensor& weight, const Tensor* bias,
                         const Tensor& out) {
  const Window& window = convolution.window;
  const std::int64_t groups = convolution.groups;
  const Tensor sum = zeros_tensor(weight.dtype, padded_sizes(out, window));
  const Tensor result = without_padding(sum, window, out.sizes);
  if (bias != nullptr) copy_elements(over_image(*bias, out.rank()), result);

  const Tensor values = converted(input, weight.dtype);
  const Tensor targets = patches_of(sum, window, spatial_sizes(input));
  const Tensor one = scalar_tensor(weight.dtype, 1);
  const std::int64_t group_elements = input.numel() / input.sizes[0] / groups;
  const double operations = static_cast<double>(group_elements) * weight.sizes[1];
  for_each_product(input.sizes[0] * groups, operations, [&](std::int64_t task) {
    const Tensor from = as_matrix(channel_group(values.selected(0, task / groups), 0, task % groups, groups), 1);
    const Tensor to = channel_group(targets.selected(0, task / groups), 0, task % groups, groups);
    const Tensor filters = channel_group(weight, 0, task % groups, groups);
    for (std::int64_t tap = 0; tap < element_count(spatial_sizes(weight)); ++tap) {
      const Tensor target = at_tap(to, 1, window, tap);
      const Tensor product = empty_tensor(weight.dtype, target.sizes);
      multiply_matrices(at_tap(filters, 2, window, tap).transposed(0, 1), from, as_matrix(product, 1));
      add_products(target, product, one);
    }
  });
  copy_elements(result, out);
}

}  // namespace

Dims convolved_sizes(const Convolution& convolution, const Tensor& input, const Tensor& weight, const Tensor* bias) {
  const std::int64_t rank = 2 + std::ssize(convolution.window);
  const std::int64_t groups = convolution.groups;
  require(input.rank() == rank && weight.rank() == rank, "input and weight have ranks {} and {}", input.rank(),
          weight.rank());
  require(groups >= 1 && weight.sizes[0] >= groups && weight.sizes[0] % groups == 0,
          "{} groups do not divide a weight of {} filters", groups, weight.sizes[0]);
  const std::int64_t grouped = weight.sizes[1] * groups;
  const std::int64_t inputs = convolution.transposed ? weight.sizes[0] : grouped;
  const std::int64_t outputs = convolution.transposed ? grouped : weight.sizes[0];
  require(input.sizes[1] == inputs, "input has {} channels and weight takes {}", input.sizes[1], inputs);
  require(bias == nullptr || bias->sizes == Dims{outputs}, "bias does not have one number for each of {} channels",
          outputs);

  Dims sizes{input.sizes[0], inputs == 0 ? 0 : outputs};
  for (std::size_t i = 0; i < convolution.window.size(); ++i) {
    const Axis& axis = convolution.window[i];
    require(axis.kernel == weight.sizes[2 + i], "the weight's size is not the kernel's");
    require(input.sizes[2 + i] > 0 || sizes[0] == 0 || sizes[1] == 0, "input has an empty spatial dim");
    if (!convolution.transposed) {
      sizes.push_back(axis.windows(input.sizes[2 + i]));
      continue;
    }
    const std::int64_t extra = convolution.output_padding[i];
    require(extra < axis.stride || extra < axis.dilation, "output_padding is below neither stride nor dilation");
    sizes.push_back(axis.spread(input.sizes[2 + i]) + extra);
    require(sizes.back() > 0, "the padding leaves a size of {}", sizes.back());
  }
  return sizes;
}

double convolution_work(const Tensor& weight, const Tensor& dense) {
  const auto filters = static_cast<double>(std::max<std::int64_t>(weight.size(0), 1));
  const double terms = static_cast<double>(dense.numel()) * static_cast<double>(weight.numel()) / filters;
  const bool is_depthwise = weight.size(1) == 1;
  return is_depthwise ? terms : terms * operations_per_term(weight.dtype) + terms / filters;
}

void convolve(const Convolution& convolution, const Tensor& input, const Tensor& weight, const Tensor* bias,
              const Tensor& out) {
  if (out.numel() == 0) return;
  const Tensor filters = converted(weight, product_dtype(input.dtype));
  if (convolution.transposed) return convolve_transposed(convolution, input, filters, bias, out);
  convolve_forward(convolution, input, filters, bias, out);
}

void convolve_weight_gradient(const Convolution& convolution, const Tensor& input, const Tensor& grad_output,
                              const Tensor& grad_weight) {
  const DType dtype = product_dtype(input.dtype);
  const Window& window = convolution.window;
  const std::int64_t groups = convolution.groups;
  const Tensor patches = patches_of(padded(input, window, dtype), window, spatial_sizes(grad_output));
  const Tensor gradients = converted(grad_output, dtype);
  const Tensor sum = zeros_tensor(dtype, grad_weight.sizes);
  for (std::int64_t image = 0; image < input.sizes[0]; ++image) {
    for (std::int64_t group = 0; group < groups; ++group) {
      const Tensor from = channel_group(patches.selected(0, image), 0, group, groups);
      multiply_matrices(as_matrix(channel_group(gradients.selected(0, image), 0, group, groups), 1),
                        patch_matrix(from, std::ssize(window), false).transposed(0, 1),
                        as_matrix(channel_group(sum, 0, group, groups), 1), Into::accumulate);
    }
  }
  copy_elements(sum, grad_weight);
}

}  // namespace dimscope
