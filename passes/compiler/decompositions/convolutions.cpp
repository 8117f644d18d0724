#include <algorithm>
#include <array>

#include "passes/compiler/decompositions/composite.hpp"
#include "passes/compiler/decompositions/tracer.hpp"

namespace dimscope::lowering {
namespace {

/// Gives an input with no batch dimension one for the time being.
Tensor convolve(const Call& call, const Tensor& input, const Operand& padding, const Operand& output_padding) {
  const Tensor weight = call.tensor("weight");
  const bool is_batched = input.rank() == weight.rank();
  const std::vector<Operand> operands{is_batched ? input : input.unsqueeze(0),
                                      weight,
                                      call["bias"],
                                      call["stride"],
                                      padding,
                                      call["dilation"],
                                      call.is("transpose"),
                                      output_padding,
                                      call["groups"]};
  return is_batched ? call.becomes("convolution", operands) : input.tracer().call("convolution", operands).squeeze(0);
}

Dims zero_for_each_spatial_dim(const Call& call) {
  return Dims(static_cast<std::size_t>(positive(call.tensor("weight").rank() - 2, "the kernel's rank")), 0);
}

Tensor convolution(const Call& call) {
  return convolve(call, call.self(), call["padding"], zero_for_each_spatial_dim(call));
}

Tensor transposed_convolution(const Call& call) {
  return convolve(call, call.self(), call["padding"], call["output_padding"]);
}

/// An even kernel needs one more element after than before, which a separate pad adds.
Tensor convolution_with_named_padding(const Call& call) {
  if (call.text("padding") == "valid") return convolve(call, call.self(), Dims{0}, Dims{0});
  Dims padding = zero_for_each_spatial_dim(call);
  const Dims dilation = call.integers("dilation", padding.size());
  Dims extra;
  for (std::size_t i = padding.size(); i-- > 0;) {
    const std::int64_t total = dilation[i] * (call.tensor("weight").sizes()[i + 2] - 1);
    padding[i] = total / 2;
    extra.insert(extra.end(), {0, total % 2});
  }
  const bool is_even = std::ranges::contains(extra, 1);
  return convolve(call, is_even ? call.self().op("constant_pad_nd", {extra}) : call.self(), padding,
                  zero_for_each_spatial_dim(call));
}

/// The input positions along one dim: a row for each place in the kernel, and a column for each block.
Tensor block_indices(const Call& call, std::size_t axis) {
  const auto along = [&](std::string_view name) { return call.integers(name, 2)[axis]; };
  const std::int64_t dilation = along("dilation");
  const std::int64_t kernel = along("kernel_size");
  const std::int64_t reach = call.self().size(axis == 0 ? -2 : -1) + 2 * along("padding") - dilation * (kernel - 1);
  const Tensor starts =
      call.make("arange.start_step", {0, reach, along("stride")}, {{"dtype", DType::int64}}).unsqueeze(0);
  return starts +
         call.make("arange.start_step", {0, kernel * dilation, dilation}, {{"dtype", DType::int64}}).unsqueeze(-1);
}

Tensor im2col(const Call& call) {
  const bool is_batched = call.self().rank() == 4;
  const Tensor input = is_batched ? call.self() : call.self().unsqueeze(0);
  const Tensor rows = block_indices(call, 0);
  const Tensor columns = block_indices(call, 1);
  const Dims padding = call.integers("padding", 2);
  const Tensor padded = input.op("constant_pad_nd", {Dims{padding[1], padding[1], padding[0], padding[0]}, 0.0});
  const std::vector<std::optional<Tensor>> indices{{}, {}, rows.unsqueeze(-1).unsqueeze(-1), columns};
  const Tensor blocks = padded.op("index.Tensor", {indices}).permute({0, 1, 2, 4, 3, 5});
  const Tensor result =
      blocks.reshape({input.size(0), input.size(1) * rows.size(0) * columns.size(0), rows.size(1) * columns.size(1)});
  return (is_batched ? result : result.squeeze(0)).detached();
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"conv1d conv2d conv3d", convolution},
    {"conv1d.padding conv2d.padding conv3d.padding", convolution_with_named_padding},
    {"conv_transpose1d conv_transpose2d.input conv_transpose3d.input", transposed_convolution},
    {"im2col", im2col},
});

}  // namespace

Decompositions convolution_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
