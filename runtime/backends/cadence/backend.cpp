#include "runtime/backends/cadence/backend.hpp"

#include "runtime/kernels/convolve.hpp"
#include "runtime/kernels/matrix.hpp"

namespace dimscope::cadence {
namespace {

// quantized_w8a32_conv takes input as (N, L, C) and weight as (K, OC, C), yet gives (N, OC, L - K + 1).

Convolution convolution() { return {.window = {{.kernel = kernel_length}}}; }

Tensor input_of(const Call& call) { return call.tensor("input").permuted(Dims{0, 2, 1}); }

Tensor weight_of(const Call& call) { return call.tensor("weight").permuted(Dims{1, 2, 0}); }

Shapes infer_conv(const Call& call) {
  const Tensor weight = weight_of(call);
  const Tensor& bias = call.tensor("bias");
  require(weight.dtype == DType::int8 && bias.dtype == DType::int8, "weight and bias are not both int8");
  require(weight.sizes[2] == kernel_length, "the kernel size is {}, not {}", weight.sizes[2], kernel_length);
  require(weight.sizes[0] % channel_multiple == 0 && weight.sizes[1] % channel_multiple == 0,
          "the {} output and {} input channels are not both multiples of {}", weight.sizes[0], weight.sizes[1],
          channel_multiple);
  return {{DType::float32, convolved_sizes(convolution(), input_of(call), weight, &bias)}};
}

void run_conv(const Call& call) {
  const Tensor bias = multiplied(call.tensor("bias"), call.real("b_scale"));
  convolve(convolution(), converted(input_of(call), DType::float32), multiplied(weight_of(call), call.real("w_scale")),
           &bias, call.out());
}

Kernels kernels() { return {{.name = "cadence::quantized_w8a32_conv.out", .infer = infer_conv, .run = run_conv}}; }

/// Outside the convolutions, the reference operators negate the multiplier that the compiler writes, and so the result.
bool has_wrong_body(const Schema& schema) {
  return schema.name.starts_with("cadence::") && schema.index_of("out_multiplier") && !schema.name.contains("conv");
}

}  // namespace

constexpr Backend backend{.name = "Cadence", .has_wrong_body = has_wrong_body, .kernels = kernels};

}  // namespace dimscope::cadence
