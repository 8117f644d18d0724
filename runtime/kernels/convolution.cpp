// convolution and its gradients.

#include "runtime/kernels/convolve.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/matrix.hpp"

namespace dimscope {
namespace {

Convolution convolution_of(const Call& call) {
  const Tensor& weight = call.tensor("weight");
  const DType dtype = call.tensor("input").dtype;
  require(weight.rank() >= 3 && weight.rank() <= 5, "weight has rank {}, not 3, 4 or 5", weight.rank());
  require(weight.dtype == dtype, "input is {} and weight is {}", name_of(dtype), name_of(weight.dtype));
  const DimsView kernel = DimsView(weight.sizes).subspan(2);
  Convolution convolution{
      .window = make_window(kernel, call.ints("stride"), call.ints("dilation"), call.ints("padding")),
      .groups = call.integer("groups"),
      .transposed = call.boolean("transposed")};
  if (convolution.transposed) {
    convolution.output_padding = per_axis("output_padding", call.ints("output_padding"), kernel.size(), 0);
  }
  return convolution;
}

Shapes infer_convolution(const Call& call) {
  const Tensor& input = call.tensor("input");
  return {
      {input.dtype, convolved_sizes(convolution_of(call), input, call.tensor("weight"), call.optional_tensor("bias"))}};
}

void run_convolution(const Call& call) {
  convolve(convolution_of(call), call.tensor("input"), call.tensor("weight"), call.optional_tensor("bias"), call.out());
}

bool is_ordinary(const Call& call) { return !call.boolean("transposed"); }

bool wants_gradient(const Call& call, std::size_t index) {
  const Dims& mask = call.ints("output_mask");
  require(mask.size() == 3, "output_mask has {} items, not 3", mask.size());
  return mask[index] != 0;
}

Shapes infer_gradients(const Call& call) {
  const Tensor& input = call.tensor("input");
  const Tensor& weight = call.tensor("weight");
  const Dims sizes = convolved_sizes(convolution_of(call), input, weight, nullptr);
  require(call.tensor("grad_output").sizes == sizes, "grad_output does not have the sizes of the convolution's result");
  Shapes shapes{shape_of(input), shape_of(weight), {input.dtype, {sizes[1]}}};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    // The kernel neither resizes nor writes a gradient that nobody wants.
    if (!wants_gradient(call, i) && call.out_count() == shapes.size()) shapes[i] = shape_of(call.out(i));
  }
  return shapes;
}

void sum_over_images(const Tensor& images, const Tensor& per_channel) {
  const Tensor rows = as_matrix(images.transposed(0, 1), 1);
  const Tensor ones = scalar_tensor(rows.dtype, 1).expanded(Dims{1, rows.sizes[1]});
  linear(rows, ones, nullptr, per_channel.unsqueezed(1));
}

/// A convolution and its transpose are each other's gradient, with the roles of input and output exchanged.
void run_gradients(const Call& call) {
  const Tensor& grad_output = call.tensor("grad_output");
  const Tensor& input = call.tensor("input");
  const Convolution forward = convolution_of(call);
  Convolution reverse = forward;
  reverse.transposed = !forward.transposed;
  for (std::size_t i = 0; i < 3; ++i) fill_elements(call.out(i), 0);
  if (grad_output.numel() == 0) return;

  if (wants_gradient(call, 0)) convolve(reverse, grad_output, call.tensor("weight"), nullptr, call.out(0));
  if (wants_gradient(call, 1) && forward.transposed) convolve_weight_gradient(reverse, grad_output, input, call.out(1));
  if (wants_gradient(call, 1) && !forward.transposed) {
    convolve_weight_gradient(forward, input, grad_output, call.out(1));
  }
  if (wants_gradient(call, 2)) sum_over_images(grad_output, call.out(2));
}

Cost convolution_cost(const Call& call) {
  return {convolution_work(call.tensor("weight"), is_ordinary(call) ? call.out() : call.tensor("input"))};
}

Cost gradients_cost(const Call& call) {
  return {2 * convolution_work(call.tensor("weight"), call.tensor(is_ordinary(call) ? "grad_output" : "input"))};
}

}  // namespace

Kernels convolution_kernels() {
  return {
      {.name = "aten::convolution.out",
       .infer = infer_convolution,
       .run = run_convolution,
       .guards = {same_dtype({"input", "out"}), default_or_channels_last({"input"}),
                  default_or_channels_last({"weight"}).until({1, 4}),
                  default_or_channels_last({"weight"}).when("it is not transposed", is_ordinary).since({1, 5}),
                  default_or_channels_last({"out"}),
                  guard("input has rank 3 or 4", [](const Call& call) { return call.tensor("input").rank() <= 4; })
                      .until({1, 5}),
                  same_dim_order({"input", "out"}).until({1, 5}), dtype_in({"input", "bias"}, dtypes::realhbf16)},
       .extra_cost = convolution_cost},
      {.name = "aten::convolution_backward.out",
       .infer = infer_gradients,
       .run = run_gradients,
       .guards = {guard("it is not transposed", is_ordinary),
                  guard("weight has rank 4", [](const Call& call) { return call.tensor("weight").rank() == 4; }),
                  same_dtype({"grad_output", "input"}), default_or_channels_last({"input", "weight", "grad_output"}),
                  dtype_in({"input"}, dtypes::floathbf16)},
       .assumes = {addressed_like("input", {"out0"}), addressed_like("weight", {"out1"})},
       .extra_cost = gradients_cost},
  };
}

}  // namespace dimscope
