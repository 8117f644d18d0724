#include "runtime/backends/xnnpack/execute.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "runtime/backends/xnnpack/numbers.hpp"
#include "runtime/backends/xnnpack/shapes.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/kernels/pointwise.hpp"
#include "runtime/kernels/pooling.hpp"
#include "runtime/kernels/resampling.hpp"
#include "runtime/work/progress.hpp"

namespace dimscope::xnnpack {
namespace {

constexpr std::uint32_t align_corners_flag = 8;

/// Nodes that are an operator with no argument but their inputs.
constexpr std::array<std::pair<Kind, std::string_view>, 16> plain_operators{{
    {Kind::multiply, "aten::mul.out"},
    {Kind::divide, "aten::div.out"},
    {Kind::minimum, "aten::minimum.out"},
    {Kind::maximum, "aten::maximum.out"},
    {Kind::sigmoid, "aten::sigmoid.out"},
    {Kind::floor, "aten::floor.out"},
    {Kind::ceiling, "aten::ceil.out"},
    {Kind::square_root, "aten::sqrt.out"},
    {Kind::reciprocal_square_root, "aten::rsqrt.out"},
    {Kind::negate, "aten::neg.out"},
    {Kind::abs, "aten::abs.out"},
    {Kind::log, "aten::log.out"},
    {Kind::exp, "aten::exp.out"},
    {Kind::tanh, "aten::tanh.out"},
    {Kind::sin, "aten::sin.out"},
    {Kind::cos, "aten::cos.out"},
}};

Tensor apply(std::string_view name, std::vector<Arg> args) {
  const Kernel* kernel = find_kernel(name);
  if (kernel == nullptr) cannot_tell(fmt::format("dimscope has no kernel for {}", name));
  return evaluate(*kernel, std::move(args)).at(0);
}

constexpr auto hardswish = [](float x) { return x * std::clamp(x / 6 + 0.5F, 0.0F, 1.0F); };
constexpr auto prelu = [](float x, float slope) { return x < 0 ? x * slope : x; };

void multiply_batches(const Tensor& a, const Tensor& b, const Tensor& out) {
  const auto as_batches = [&](const Tensor& matrices) {
    Dims sizes = out.sizes;
    std::ranges::copy(DimsView(matrices.sizes).last(2), sizes.end() - 2);
    const std::int64_t count = element_count(DimsView(sizes).first(sizes.size() - 2));
    return matrices.expanded(sizes).reshaped({count, matrices.size(-2), matrices.size(-1)});
  };
  const Kernel& bmm = *find_kernel("aten::bmm.out");
  run_body(bmm, make_call(bmm, {as_batches(a), as_batches(b), as_batches(out)}));
}

void pad(const Operation& operation, const Tensor& input, const Tensor& out) {
  fill_elements(out, double{operation.number});
  Tensor inside = out;
  for (std::int64_t dim = 0; dim < out.rank(); ++dim) {
    inside = inside.sliced(dim, operation.attribute("pad_before")[dim], input.sizes[dim]);
  }
  copy_elements(input, inside);
}

void concatenate(std::int64_t axis, const Tensors& inputs, const Tensor& out) {
  std::int64_t start = 0;
  for (const Tensor& input : inputs) {
    copy_elements(input, out.sliced(axis, start, input.sizes[axis]));
    start += input.sizes[axis];
  }
}

/// For nodes that are no operator of the runtime.
void compute_into(const Operation& operation, const Tensors& inputs, const Tensor& out) {
  const Tensor& x = inputs[0];
  switch (operation.kind) {
    case Kind::hardswish:
      return map_elements<float>(out, hardswish, x);
    case Kind::prelu:
      return map_elements<float>(out, prelu, x, inputs[1]);
    case Kind::batch_matmul:
      return multiply_batches(x, right_operand(operation, inputs[1]), out);
    case Kind::average_pool:
      return average_pool(window_of(operation), as_nchw(x), as_nchw(out), false);
    case Kind::max_pool:
      return max_pool(window_of(operation), as_nchw(x), as_nchw(out));
    case Kind::global_average_pool:
      return adaptive_average_pool(as_nchw(x), out.reshaped({x.sizes[0], x.sizes[3], 1, 1}));
    case Kind::resize_bilinear:
      return resize_bilinear(as_nchw(x), as_nchw(out), (operation.flags & align_corners_flag) != 0);
    case Kind::transpose:
      return copy_elements(x.permuted(operation.attribute("perm")), out);
    case Kind::slice:
      return copy_elements(sliced_by(operation, x), out);
    case Kind::pad:
      return pad(operation, x, out);
    case Kind::concatenate2:
    case Kind::concatenate3:
    case Kind::concatenate4:
    case Kind::concatenate5:
      return concatenate(operation.attribute("axis")[0], inputs, out);
    default:  // Reshape, copy, convert and clamp: `finish` does the rest.
      return copy_elements(x.reshaped(out.sizes), out);
  }
}

/// In new contiguous storage.
Tensor compute(const Operation& operation, const Tensors& inputs, const Dims& dims) {
  for (const auto& [kind, name] : plain_operators) {
    if (kind == operation.kind) return apply(name, {inputs.begin(), inputs.end()});
  }
  const Tensor& x = inputs[0];
  const Scalar slope = double{operation.number};
  switch (operation.kind) {
    case Kind::add:
      return apply("aten::add.out", {x, inputs[1], Scalar(1)});
    case Kind::subtract:
      return apply("aten::sub.out", {x, inputs[1], Scalar(1)});
    case Kind::square:
      return multiplied(x, x);
    case Kind::softmax:
      return apply("aten::_softmax.out", {x, Scalar(-1), Scalar(false)});
    case Kind::gelu:
      return apply("aten::gelu.out", {x, std::string("none")});
    case Kind::approximate_gelu:
      return apply("aten::gelu.out", {x, std::string("tanh")});
    case Kind::elu:
      return apply("aten::elu.out", {x, slope, Scalar(1), Scalar(1)});
    case Kind::leaky_relu:
      return apply("aten::leaky_relu.out", {x, slope});
    default: {
      Tensor out = empty_tensor(DType::float32, dims);
      compute_into(operation, inputs, out);
      return out;
    }
  }
}

/// Whether the filter has one scale, or one for each output channel, which can then be applied to the sums.
bool scales_sums(const Operation& operation, const Tensor& scale, std::int64_t channels) {
  if (!scale.has_data() || scale.numel() == 1) return scale.has_data();
  const Tensor as_seen = operation.kind == Kind::transposed_convolution ? scale : as_weight(operation, scale);
  return as_seen.sizes[0] == channels;
}

Scaled apply_filter(const Operation& operation, const std::vector<Scaled>& inputs, const Dims& dims) {
  const Scaled& input = inputs[0];
  const Scaled& filter = inputs[1];
  const bool has_bias = inputs.size() > 2;
  // An int32 bias is in units of the sums.
  const bool in_units = input.scale.has_data() && input.scale.numel() == 1 &&
                        scales_sums(operation, filter.scale, dims.back()) && (!has_bias || inputs[2].scale.has_data());
  const auto operand = [&](const Scaled& numbers) { return in_units ? numbers.units : numbers.real(); };
  const Tensor weight = as_weight(operation, operand(filter));
  const Tensor bias = has_bias ? operand(inputs[2]).reshaped({inputs[2].units.numel()}) : Tensor{};

  Scaled result{empty_tensor(DType::float32, dims)};
  if (operation.kind == Kind::fully_connected) {
    linear(operand(input), weight, has_bias ? &bias : nullptr, result.units);
  } else {
    convolve(convolution_of(operation), as_nchw(operand(input)), weight, has_bias ? &bias : nullptr,
             as_nchw(result.units));
  }
  if (in_units) result.scale = multiplied(filter.scale.reshaped({filter.scale.numel()}), input.scale.reshaped({}));
  return result;
}

/// XNNPACK adds int8 in fixed point, with 20-bit factors, and rounds halves up. In a deep network the difference from
/// floating point grows to many codes.
Scaled add_codes(const Scaled& a, const Scaled& b, float sign, const Value& output, const Dims& dims) {
  constexpr int factor_bits = 20;
  const float scale = output.quantization.scale;
  const float a_ratio = first_element(a.scale).to<float>() / scale;
  const float b_ratio = first_element(b.scale).to<float>() / scale;
  const double one = std::exp2(factor_bits - std::logb(std::max(a_ratio, b_ratio)));
  const double a_factor = std::nearbyint(a_ratio * one) / one;
  const double b_factor = std::nearbyint(b_ratio * one) / one * sign;
  const Tensor sum = empty_tensor(DType::float32, dims);
  const auto add = [=](float x, float y) { return static_cast<float>(std::floor(x * a_factor + y * b_factor + 0.5)); };
  map_elements<float>(sum, add, a.units, b.units);
  return {sum, scalar_tensor(DType::float32, double{scale})};
}

Scaled run_operation(const Operation& operation, const std::vector<Scaled>& inputs, const Value& output,
                     const Dims& dims) {
  const bool adds = operation.kind == Kind::add || operation.kind == Kind::subtract;
  if (adds && output.datatype == Datatype::qint8 && inputs[0].scale.has_data() && inputs[1].scale.has_data()) {
    return add_codes(inputs[0], inputs[1], operation.kind == Kind::add ? 1 : -1, output, dims);
  }
  if (has_filter(operation.kind)) return apply_filter(operation, inputs, dims);
  Tensors reals;
  for (const Scaled& input : inputs) reals.push_back(input.real());
  return {compute(operation, reals, dims)};
}

/// How often each value is read, as an output or by a node.
std::vector<int> count_readers(const Blob& blob) {
  std::vector<int> readers(blob.values.size());
  for (const Port& port : blob.outputs) ++readers[port.value];
  for (const Operation& operation : blob.operations) {
    for (const ValueId id : operation.inputs) ++readers[id];
  }
  return readers;
}

/// Beyond a look at each element.
double extra_work(const Operation& operation, const std::vector<Dims>& dims) {
  const auto meta = [&](ValueId id) { return meta_tensor(DType::float32, dims[id]); };
  const Tensor input = meta(operation.inputs[0]);
  const Tensor result = meta(operation.outputs[0]);
  const auto results = static_cast<double>(result.numel());
  if (operation.kind == Kind::fully_connected || operation.kind == Kind::batch_matmul) {
    return results * static_cast<double>(input.size(-1)) * operations_per_term(DType::float32);
  }
  if (has_filter(operation.kind)) {
    const Tensor& dense = operation.kind == Kind::transposed_convolution ? input : result;
    return convolution_work(as_weight(operation, meta(operation.inputs[1])), dense);
  }
  const bool is_pool = operation.kind == Kind::average_pool || operation.kind == Kind::max_pool;
  return is_pool ? results * pooled_elements(window_of(operation), as_nchw(input).sizes) : 0;
}

double work_of(const Operation& operation, const std::vector<Dims>& dims) {
  double work = extra_work(operation, dims) + static_cast<double>(element_count(dims[operation.outputs[0]]));
  for (const ValueId id : operation.inputs) work += static_cast<double>(element_count(dims[id]));
  return work;
}

}  // namespace

Cost execution_cost(const Blob& blob, const std::vector<Dims>& dims) {
  const auto bytes_of = [&](ValueId id) { return static_cast<double>(element_count(dims[id])) * sizeof(float); };
  std::vector<int> readers = count_readers(blob);
  Cost cost;
  double live = 0;
  for (const Port& port : blob.inputs) live += bytes_of(port.value);
  for (const Operation& operation : blob.operations) {
    cost.operations += work_of(operation, dims);
    live += bytes_of(operation.outputs[0]);
    cost.bytes = std::max(cost.bytes, live);
    for (const ValueId id : operation.inputs) {
      if (!blob.values[id].is_constant && --readers[id] == 0) live -= bytes_of(id);
    }
  }
  return cost;
}

void require_runnable(const Blob& blob) {
  for (const Operation& operation : blob.operations) {
    if (operation.kind == Kind::unknown) cannot_tell("it has a kind of node that is newer than dimscope");
    if (operation.kind == Kind::attention || operation.kind == Kind::arg_max_pool) {
      cannot_tell(fmt::format("dimscope does not model its {} node", name_of(operation.kind)));
    }
  }
  for (const Value& value : blob.values) {
    if (!is_supported(value)) {
      cannot_tell(fmt::format("dimscope does not model its {} tensor", name_of(value.datatype)));
    }
  }
}

void execute(const Blob& blob, const Tensors& inputs, const Tensors& outputs,
             const std::function<void(const Operation&, const Scaled&)>& on_result) {
  std::vector<Scaled> values(blob.values.size());
  std::vector<Dims> input_dims;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const ValueId id = blob.inputs[i].value;
    values[id] = load_argument(blob.values[id], inputs[i]);
    input_dims.push_back(inputs[i].sizes);
  }
  const std::vector<Dims> dims = propagate_shapes(blob, input_dims);

  std::vector<int> readers = count_readers(blob);
  // Weights are widened for each use and results dropped after their last, so that memory stays near the real need.
  const auto take = [&](ValueId id) {
    if (blob.values[id].is_constant) return load_constant(blob.values[id]);
    return --readers[id] == 0 ? std::exchange(values[id], {}) : values[id];
  };

  for (const Operation& operation : blob.operations) {
    report_progress(static_cast<double>(&operation - blob.operations.data()) /
                    static_cast<double>(blob.operations.size()));
    std::vector<Scaled> operands;
    for (const ValueId id : operation.inputs) operands.push_back(take(id));
    const ValueId output = operation.outputs[0];
    values[output] =
        finish(operation, blob.values[output], run_operation(operation, operands, blob.values[output], dims[output]));
    if (on_result) on_result(operation, values[output]);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const ValueId id = blob.outputs[i].value;
    store_argument(blob.values[id], take(id), outputs[i]);
  }
}

}  // namespace dimscope::xnnpack
