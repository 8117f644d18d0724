#include "runtime/backends/xnnpack/shapes.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "runtime/tensor/refusal.hpp"
#include "runtime/tensor/relabelling.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope::xnnpack {
namespace {

constexpr std::uint32_t transposed_flag = 1;
constexpr std::int64_t operations_per_node = 1000;

Dims pooled_dims(const Window& window, const Tensor& image, std::int64_t channels, Checking checking) {
  require(image.rank() == 4 && image.sizes[1] > 0 && image.sizes[2] > 0, "the input is not an image");
  Dims dims{image.sizes[0], 0, 0, channels};
  for (const int i : {0, 1}) {
    const std::int64_t least = checking == Checking::exact ? 0 : window[i].span() - window[i].before - window[i].after;
    dims[1 + i] = window[i].windows(std::max(image.sizes[1 + i], least));
  }
  return dims;
}

Dims convolved_dims(const Operation& operation, const Tensors& inputs, Checking checking) {
  const Convolution convolution = convolution_of(operation);
  const Tensor weight = as_weight(operation, inputs[1]);
  Tensor image = as_nchw(inputs[0]);
  if (checking == Checking::lenient) {
    image.sizes[1] = convolution.transposed ? weight.sizes[0] : weight.sizes[1] * convolution.groups;
  }
  for (const int i : {0, 1}) {
    const Axis& axis = convolution.window[i];
    const std::int64_t extra = convolution.output_padding[i];
    require(!convolution.transposed || extra < axis.stride, "its output padding is not below its stride");
    if (convolution.transposed || checking == Checking::exact || image.sizes[2 + i] == 0) continue;
    image.sizes[2 + i] = std::max(image.sizes[2 + i], axis.span() - axis.before - axis.after);
  }
  const Dims sizes = convolved_sizes(convolution, image, weight, inputs.size() > 2 ? &inputs[2] : nullptr);
  return {sizes[0], sizes[2], sizes[3], sizes[1]};
}

Dims connected_dims(const Operation& operation, const Tensors& inputs, Checking checking) {
  const Tensor weight = as_weight(operation, inputs[1]);
  Dims dims = inputs[0].sizes;
  require(!dims.empty(), "the input has rank 0");
  require(checking == Checking::lenient || dims.back() == weight.sizes[1],
          "input has {} channels and the filter takes {}", dims.back(), weight.sizes[1]);
  require(inputs.size() < 3 || inputs[2].numel() == weight.sizes[0], "the bias does not fit the filter");
  dims.back() = weight.sizes[0];
  return dims;
}

Dims multiplied_dims(const Tensor& a, const Tensor& b) {
  require(a.rank() >= 2 && b.rank() >= 2 && a.size(-1) == b.size(-2), "the matrices cannot be multiplied");
  Dims dims = broadcast_sizes(DimsView(a.sizes).first(a.rank() - 2), DimsView(b.sizes).first(b.rank() - 2));
  dims.insert(dims.end(), {a.size(-2), b.size(-1)});
  return dims;
}

Dims concatenated_dims(std::int64_t axis, const Tensors& inputs) {
  Dims dims = inputs[0].sizes;
  require(axis < std::ssize(dims), "axis {} is out of range", axis);
  dims[axis] = 0;
  std::int64_t total = 0;
  for (const Tensor& input : inputs) {
    Dims others = input.sizes;
    if (others.size() == dims.size()) total += std::exchange(others[axis], 0);
    require(others == dims, "the inputs differ in a dim other than {}", axis);
  }
  dims[axis] = total;
  return dims;
}

Dims padded_dims(const Operation& operation, Dims dims) {
  for (const Dims& padding : {operation.attribute("pad_before"), operation.attribute("pad_after")}) {
    require(padding.size() == dims.size(), "the padding is for rank {}, not {}", padding.size(), dims.size());
    std::ranges::transform(dims, padding, dims.begin(), std::plus{});
  }
  return dims;
}

Dims averaged_dims(const Tensor& image, std::size_t rank) {
  require(image.rank() == 4 && image.sizes[1] > 0 && image.sizes[2] > 0, "the input is not an image");
  return rank == 4 ? Dims{image.sizes[0], 1, 1, image.sizes[3]} : Dims{image.sizes[0], image.sizes[3]};
}

Dims result_dims(const Blob& blob, const Operation& operation, const Tensors& inputs, Checking checking) {
  const Tensor& input = inputs[0];
  if (is_binary(operation.kind)) return broadcast_sizes(input.sizes, inputs[1].sizes);
  switch (operation.kind) {
    case Kind::convolution:
    case Kind::depthwise_convolution:
    case Kind::transposed_convolution:
      return convolved_dims(operation, inputs, checking);
    case Kind::fully_connected:
      return connected_dims(operation, inputs, checking);
    case Kind::batch_matmul:
      return multiplied_dims(input, right_operand(operation, inputs[1]));
    case Kind::average_pool:
    case Kind::max_pool:
      return pooled_dims(window_of(operation), input, input.size(-1), checking);
    case Kind::global_average_pool:
      return averaged_dims(input, blob.values[operation.outputs[0]].dims.size());
    case Kind::resize_bilinear: {
      Dims dims = averaged_dims(input, 4);
      std::ranges::copy(operation.attribute("size"), dims.begin() + 1);
      return dims;
    }
    case Kind::transpose:
      return input.permuted(operation.attribute("perm")).sizes;
    case Kind::reshape: {
      Dims wanted = operation.attribute("shape");
      std::ranges::replace(wanted, 0, -1);
      return resolve_view_sizes(wanted, input.numel());
    }
    case Kind::slice:
      return sliced_by(operation, input).sizes;
    case Kind::pad:
      return padded_dims(operation, input.sizes);
    case Kind::concatenate2:
    case Kind::concatenate3:
    case Kind::concatenate4:
    case Kind::concatenate5:
      return concatenated_dims(operation.attribute("axis")[0], inputs);
    default:
      return input.sizes;
  }
}

/// The blob has (groups × outputs, H, W, inputs), and PyTorch (groups × inputs, outputs, H, W).
Tensor as_transposed_weight(const Tensor& filter, std::int64_t groups) {
  const Dims& dims = filter.sizes;
  require(groups > 0 && dims[0] % groups == 0, "{} groups do not divide the filter", groups);
  return filter.reshaped({groups, dims[0] / groups, dims[1], dims[2], dims[3]})
      .permuted(Dims{0, 4, 1, 2, 3})
      .reshaped({groups * dims[3], dims[0] / groups, dims[1], dims[2]});
}

}  // namespace

std::vector<Dims> propagate_shapes(const Blob& blob, const std::vector<Dims>& inputs, Checking checking) {
  std::vector<Dims> dims;
  for (const Value& value : blob.values) dims.push_back(value.dims);
  for (std::size_t i = 0; i < inputs.size(); ++i) dims[blob.inputs[i].value] = inputs[i];
  for (const Operation& operation : blob.operations) {
    spend(operations_per_node);
    Tensors operands;
    for (const ValueId id : operation.inputs) operands.push_back(meta_tensor(DType::float32, dims[id]));
    try {
      dims[operation.outputs[0]] = result_dims(blob, operation, operands, checking);
      require(is_addressable(dims[operation.outputs[0]]), "its result has too many elements");
    } catch (const Refusal& refusal) {
      refuse(fmt::format("its node {} gets {}: {}", node_name(blob, operation), format_sizes(operands[0].sizes),
                         refusal.what()),
             ErrorCode::internal);
    }
  }
  return dims;
}

bool is_elementwise(const Blob& blob) {
  return std::ranges::all_of(blob.operations, [&](const Operation& operation) {
    const auto keeps_places = [&](ValueId id) {
      const Value& value = blob.values[id];
      return element_count(value.dims) == 1 ||
             (!value.is_constant && value.dims == blob.values[operation.outputs[0]].dims);
    };
    const bool reads_across = operation.kind == Kind::softmax || operation.kind == Kind::global_average_pool ||
                              (operation.inputs.size() > 1 && !is_binary(operation.kind));
    return !reads_across && operation.attributes.empty() && std::ranges::all_of(operation.inputs, keeps_places);
  });
}

Tensor as_nchw(const Tensor& image) {
  require(image.rank() == 4, "the input is not an image");
  return image.permuted(Dims{0, 3, 1, 2});
}

Window window_of(const Operation& pool) {
  return make_window(pool.attribute("kernel"), pool.attribute("stride"), pool.attribute("dilation"),
                     pool.attribute("pad_before"), pool.attribute("pad_after"));
}

Convolution convolution_of(const Operation& operation) {
  return {window_of(operation), operation.attribute("groups")[0], operation.kind == Kind::transposed_convolution,
          operation.attribute("output_padding")};
}

Tensor as_weight(const Operation& operation, const Tensor& filter) {
  const std::int64_t rank = operation.kind == Kind::fully_connected ? 2 : 4;
  require(filter.rank() == rank, "the filter has rank {}, not {}", filter.rank(), rank);
  switch (operation.kind) {
    case Kind::fully_connected:
      return (operation.flags & transposed_flag) != 0 ? filter.transposed(0, 1) : filter;
    case Kind::depthwise_convolution:
      return filter.permuted(Dims{3, 0, 1, 2});
    case Kind::transposed_convolution:
      return as_transposed_weight(filter, operation.attribute("groups")[0]);
    default:
      return as_nchw(filter);
  }
}

Tensor right_operand(const Operation& operation, const Tensor& second) {
  return (operation.flags & transposed_flag) != 0 ? second.transposed(-2, -1) : second;
}

Tensor sliced_by(const Operation& operation, const Tensor& input) {
  const Dims& offsets = operation.attribute("offsets");
  const Dims& sizes = operation.attribute("sizes");
  require(std::ssize(offsets) == input.rank() && sizes.size() == offsets.size(), "the slice is for another rank");
  Tensor part = input;
  for (std::int64_t dim = 0; dim < input.rank(); ++dim) {
    part = part.sliced(dim, offsets[dim], sizes[dim] == 0 ? input.sizes[dim] - offsets[dim] : sizes[dim]);
  }
  return part;
}

}  // namespace dimscope::xnnpack
