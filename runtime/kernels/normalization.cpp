// Batch, group and layer normalisation.

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/fibers.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/vector_math.hpp"
#include "runtime/work/budget.hpp"

namespace dimscope {
namespace {

constexpr Quirk one_pass_variance =
    quirk("one-pass-variance", "takes the variance as E[x^2] - E[x]^2 in float32, which a large mean cancels");
constexpr Quirk one_pass_variance_if_short =
    quirk("one-pass-variance-if-short",
          "takes the variance of fewer than 256 elements as E[x^2] - E[x]^2 in float32, which a large mean cancels");
constexpr Quirk adds_to_old_totals = never_clears(1, "adds its sums to whatever the memory of its two statistics held");
constexpr std::size_t shortest_two_pass_fiber = 256;

/// While the squared mean is at most this many variances, one pass loses no more than rounding does.
constexpr double harmless_offset = 100;

struct Statistics {
  double mean = 0;
  double variance = 0;

  [[nodiscard]] double inverse_deviation(double epsilon) const { return 1 / std::sqrt(variance + epsilon); }
};

std::vector<Statistics> room_for_statistics(std::int64_t count) {
  require_memory(count * sizeof(Statistics));
  return std::vector<Statistics>(count);
}

/// How a real kernel that makes one pass rounds. It adds up each run in float32, and the runs in `totals`.
struct OnePass {
  std::size_t run_length = 0;
  DType totals = DType::float32;
  DType quotients = DType::float32;

  template <class T>
  [[nodiscard]] Statistics statistics_of(std::span<const T> fiber) const {
    double total = 0;
    double squares = 0;
    for (std::size_t start = 0; start < fiber.size(); start += run_length) {
      float run_total = 0;
      float run_squares = 0;
      for (const T value : fiber.subspan(start, run_length)) {
        run_total += static_cast<float>(value);
        run_squares += static_cast<float>(value) * static_cast<float>(value);
      }
      total = rounded_to(totals, total + rounded_to(totals, run_total));
      squares = rounded_to(totals, squares + rounded_to(totals, run_squares));
    }
    const auto rounded = [&](double value) { return rounded_to(quotients, value); };
    const double count = rounded(static_cast<double>(fiber.size()));
    const double mean = rounded(total / count);
    return {mean, rounded(rounded(squares / count) - rounded(mean * mean))};
  }
};

/// The dtype of a one-pass kernel's totals, which is narrow if the call follows narrow_total.
DType one_pass_totals(const Call& call, std::int64_t length) {
  const DType totals = dtype_of_totals(call, call.tensor("input").dtype, length);
  return totals == DType::float64 ? DType::float32 : totals;
}

template <class T>
Statistics statistics_of(std::span<const T> fiber, const Call& call, double epsilon, const OnePass& one_pass) {
  if (fiber.empty()) return {0, std::nan("")};
  if (one_pass.totals != DType::float32) return one_pass.statistics_of(fiber);
  const Moments moments = moments_of(fiber);
  const Statistics exact{moments.mean, moments.squares / static_cast<double>(fiber.size())};
  if (!(exact.mean * exact.mean > harmless_offset * (exact.variance + epsilon))) return exact;
  const bool is_short = fiber.size() < shortest_two_pass_fiber;
  const bool cancels = call.follows(one_pass_variance) || (is_short && call.follows(one_pass_variance_if_short));
  return cancels ? one_pass.statistics_of(fiber) : exact;
}

/// An optional weight or bias.
template <class T>
Values<T> values_or(const Call& call, ArgKey key, std::int64_t count, double fallback) {
  return Values<T>(call.has(key) ? call.tensor(key) : scalar_tensor(dtype_of<T>(), fallback).expanded(Dims{count}));
}

template <class T>
void normalise_plane(const T* in, T* out, std::int64_t count, T mean, T scale, T bias) {
  vectorised([=] {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) out[i] = (in[i] - mean) * scale + bias;
  });
}

template <class T>
void normalise_fiber(const T* in, T* out, std::int64_t count, T mean, T scale, const T* weight, const T* bias) {
  vectorised([=] {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) out[i] = (in[i] - mean) * scale * weight[i] + bias[i];
  });
}

Dims dims_from(std::int64_t first, const Tensor& tensor) {
  Dims dims = contiguous_order(tensor.sizes.size());
  dims.erase(dims.begin(), dims.begin() + first);
  return dims;
}

/// The result comes first, and then the mean and the inverse deviation. Running statistics may precede all three.
const Tensor& result(const Call& call, std::size_t index) { return call.out(call.out_count() - 3 + index); }

template <class T>
void store_statistics(const std::vector<Statistics>& all, const Call& call) {
  const double epsilon = call.real("eps");
  const Results<T> means(result(call, 1));
  const Results<T> inverse_deviations(result(call, 2));
  for (std::int64_t i = 0; i < means.size(); ++i) {
    means[i] = static_cast<T>(all[i].mean);
    inverse_deviations[i] = static_cast<T>(all[i].inverse_deviation(epsilon));
  }
  means.store();
  inverse_deviations.store();
}

/// Normalises each plane of the input, which is one channel of one sample. `planes_each` successive planes share one
/// of `all`, and those repeat.
template <class T>
void normalise_planes(const Call& call, const std::vector<Statistics>& all, std::int64_t planes_each) {
  store_statistics<T>(all, call);
  const Tensor& input = call.tensor("input");
  if (input.numel() == 0) return;  // It may still have any number of empty planes.
  const std::int64_t channels = input.sizes[1];
  const double epsilon = call.real("eps");
  const Values<T> weight = values_or<T>(call, "weight", channels, 1);
  const Values<T> bias = values_or<T>(call, "bias", channels, 0);
  const Results<T> out(result(call, 0));
  Fibers<T>(input, dims_from(2, input)).for_each([&](std::int64_t plane, std::span<const T> values) {
    const Statistics& statistics = all[plane / planes_each % std::ssize(all)];
    const std::int64_t channel = plane % channels;
    const std::int64_t count = std::ssize(values);
    const auto scale = static_cast<T>(statistics.inverse_deviation(epsilon) * weight[channel]);
    normalise_plane(values.data(), out.data() + plane * count, count, static_cast<T>(statistics.mean), scale,
                    bias[channel]);
  });
  out.store();
}

void require_parameter_sizes(const Call& call, const Dims& sizes) {
  for (const char* name : {"weight", "bias", "running_mean", "running_var"}) {
    if (!call.has(name) || call.tensor(name).sizes == sizes) continue;
    refuse(fmt::format("{} has sizes {}, not {}", name, format_sizes(call.tensor(name).sizes), format_sizes(sizes)));
  }
}

Shapes with_statistics(const Tensor& input, const Dims& sizes) {
  require(is_floating(input.dtype), "input is {}, not a floating type", name_of(input.dtype));
  return {shape_of(input), {input.dtype, sizes}, {input.dtype, sizes}};
}

std::int64_t channels_of(const Tensor& input) {
  require(input.rank() >= 2, "input has rank {}, and so no channels", input.rank());
  return input.sizes[1];
}

bool uses_batch_statistics(const Call& call) {
  return !call.has("running_mean") || (call.has("training") && call.boolean("training"));
}

bool writes_running_statistics(const Call& call) {
  return call.has("running_mean") && call.schema->parameters[call.position_of("running_mean")].is_written;
}

Shapes infer_batch_norm(const Call& call) {
  const Tensor& input = call.tensor("input");
  const std::int64_t channels = channels_of(input);
  require_parameter_sizes(call, {channels});
  Shapes shapes = with_statistics(input, {uses_batch_statistics(call) ? channels : 0});
  if (writes_running_statistics(call)) {
    shapes.insert(shapes.begin(), {shape_of(call.tensor("running_mean")), shape_of(call.tensor("running_var"))});
  }
  return shapes;
}

std::vector<Statistics> running_statistics(const Call& call) {
  const Values<double> means(call.tensor("running_mean"));
  const Values<double> variances(call.tensor("running_var"));
  std::vector<Statistics> all = room_for_statistics(means.size());
  for (std::int64_t i = 0; i < means.size(); ++i) all[i] = {means[i], variances[i]};
  return all;
}

void update_running_statistics(const Call& call, const std::vector<Statistics>& batch, double count) {
  const std::vector<Statistics> old = running_statistics(call);
  const double momentum = call.real("momentum");
  const Results<double> means(call.tensor("running_mean"));
  const Results<double> variances(call.tensor("running_var"));
  for (std::int64_t i = 0; i < means.size(); ++i) {
    means[i] = std::lerp(old[i].mean, batch[i].mean, momentum);
    variances[i] = std::lerp(old[i].variance, batch[i].variance * count / (count - 1), momentum);
  }
  means.store();
  variances.store();
}

template <class T>
std::vector<Statistics> batch_statistics(const Call& call) {
  const Tensor by_channel = call.tensor("input").transposed(0, 1);
  const double epsilon = call.real("eps");
  const Fibers<T> fibers(by_channel, dims_from(1, by_channel));
  const DType totals = one_pass_totals(call, fibers.length());
  const OnePass one_pass{static_cast<std::size_t>(fiber_length(by_channel, dims_from(2, by_channel))), totals, totals};
  std::vector<Statistics> all = room_for_statistics(by_channel.sizes[0]);
  fibers.for_each([&](std::int64_t channel, std::span<const T> fiber) {
    all[channel] = statistics_of(fiber, call, epsilon, one_pass);
  });
  if (writes_running_statistics(call)) update_running_statistics(call, all, static_cast<double>(fibers.length()));
  return all;
}

/// The real kernel sums the values in the one statistic's memory, and their squares in the other's.
void add_old_totals(const Call& call, std::vector<Statistics>& all) {
  const Values<double> totals(result(call, 1));
  const Values<double> squares(result(call, 2));
  const auto count = static_cast<double>(call.tensor("input").numel()) / static_cast<double>(all.size());
  for (std::int64_t i = 0; i < totals.size(); ++i) {
    const double mean = all[i].mean + totals[i] / count;
    all[i] = {mean, all[i].variance + all[i].mean * all[i].mean + squares[i] / count - mean * mean};
  }
}

void run_batch_norm(const Call& call) {
  visit_floating(call.tensor("input").dtype, [&]<class T>() {
    std::vector<Statistics> all = uses_batch_statistics(call) ? batch_statistics<T>(call) : running_statistics(call);
    if (call.has_old_results && call.follows(adds_to_old_totals)) add_old_totals(call, all);
    normalise_planes<T>(call, all, 1);
  });
}

Shapes infer_group_norm(const Call& call) {
  const Tensor& input = call.tensor("input");
  const std::int64_t channels = channels_of(input);
  const std::int64_t groups = checked_size(call.integer("group"));
  const bool matches = call.integer("N") == input.sizes[0] && call.integer("C") == channels &&
                       (input.numel() == 0 || call.integer("HxW") == fiber_length(input, dims_from(2, input)));
  if (!matches) refuse("N, C and HxW do not describe an input of sizes " + format_sizes(input.sizes));
  require(groups > 0 && channels % groups == 0, "{} channels do not divide into {} groups", channels, groups);
  require_parameter_sizes(call, {channels});
  return with_statistics(input, {input.sizes[0], groups});
}

void run_group_norm(const Call& call) {
  const Tensor& input = call.tensor("input");
  const std::int64_t groups = call.integer("group");
  const double epsilon = call.real("eps");
  const std::int64_t count = input.sizes[0] * groups;
  visit_floating(input.dtype, [&]<class T>() {
    std::vector<Statistics> all = room_for_statistics(count);
    const Fibers<T> fibers(input.reshaped({count, input.numel() / count}), Dims{1});
    const DType totals = one_pass_totals(call, fibers.length());
    fibers.for_each([&](std::int64_t group, std::span<const T> fiber) {
      all[group] = statistics_of(fiber, call, epsilon, {fiber.size(), totals, DType::float64});
    });
    normalise_planes<T>(call, all, input.sizes[1] / groups);
  });
}

Dims normalised_dims(const Call& call) {
  const Tensor& input = call.tensor("input");
  const Dims& shape = call.ints("normalized_shape");
  const std::int64_t first = input.rank() - std::ssize(shape);
  if (shape.empty() || first < 0 || !std::ranges::equal(shape, DimsView(input.sizes).subspan(first))) {
    refuse(fmt::format("input's sizes {} do not end in {}", format_sizes(input.sizes), format_sizes(shape)));
  }
  return dims_from(first, input);
}

Shapes infer_layer_norm(const Call& call) {
  const Tensor& input = call.tensor("input");
  Dims sizes = input.sizes;
  for (const std::int64_t dim : normalised_dims(call)) sizes[dim] = 1;
  require_parameter_sizes(call, call.ints("normalized_shape"));
  return with_statistics(input, sizes);
}

void run_layer_norm(const Call& call) {
  const Tensor& input = call.tensor("input");
  const double epsilon = call.real("eps");
  visit_floating(input.dtype, [&]<class T>() {
    const Fibers<T> fibers(input, normalised_dims(call));
    const std::int64_t length = fibers.length();
    const Values<T> weight = values_or<T>(call, "weight", length, 1);
    const Values<T> bias = values_or<T>(call, "bias", length, 0);
    const Results<T> out(result(call, 0));
    std::vector<Statistics> all = room_for_statistics(result(call, 1).numel());
    fibers.for_each([&](std::int64_t number, std::span<const T> fiber) {
      const Statistics statistics = all[number] = statistics_of(fiber, call, epsilon, {fiber.size()});
      normalise_fiber(fiber.data(), out.data() + number * length, length, static_cast<T>(statistics.mean),
                      static_cast<T>(statistics.inverse_deviation(epsilon)), weight.data(), bias.data());
    });
    out.store();
    store_statistics<T>(all, call);
  });
}

Names joined(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<Guard> default_order_guards(const Names& inputs, const Names& outs) {
  const Names operands = joined(inputs, outs);
  return {same_dtype(operands), default_dim_order({"input"}), same_dim_order(operands)};
}

}  // namespace

Kernels normalization_kernels() {
  const Names affine{"input", "weight", "bias"};
  const Names running = joined(affine, {"running_mean", "running_var"});
  const Names numbered{"out0", "out1", "out2"};
  const Names saved{"out", "save_mean", "save_invstd"};
  const Names layer_operands = joined(affine, numbered);
  const Guard is_inference = guard("training is false", [](const Call& call) { return !call.boolean("training"); });
  constexpr KernelLibrary wheel = KernelLibrary::wheel;
  constexpr KernelLibrary portable = KernelLibrary::portable;
  return {
      {.name = "aten::_native_batch_norm_legit_no_training.out",
       .infer = infer_batch_norm,
       .run = run_batch_norm,
       .guards = default_order_guards(running, numbered)},
      {.name = "aten::_native_batch_norm_legit.out",
       .infer = infer_batch_norm,
       .run = run_batch_norm,
       .guards = default_order_guards(running, saved) + is_inference},
      {.name = "aten::_native_batch_norm_legit.no_stats_out",
       .infer = infer_batch_norm,
       .run = run_batch_norm,
       .guards = default_order_guards(affine, saved),
       .quirks = {one_pass_variance.until({1, 5}), narrow_total.until({1, 5}), adds_to_old_totals.until({1, 1})}},
      {.name = "aten::native_group_norm.out",
       .infer = infer_group_norm,
       .run = run_group_norm,
       .guards = default_order_guards(affine, numbered),
       .quirks = {one_pass_variance, narrow_total.until({1, 1})}},
      {.name = "aten::native_layer_norm.out",
       .infer = infer_layer_norm,
       .run = run_layer_norm,
       .guards = {same_dtype(layer_operands), default_dim_order({"input"}).only(portable),
                  same_dim_order(layer_operands).only(portable), default_dim_order({"input"}).since({1, 6}).only(wheel),
                  same_dim_order(layer_operands).since({1, 6}).only(wheel)},
       .assumes = {as_if_contiguous(layer_operands).until({1, 5}).only(wheel)},
       .quirks = {one_pass_variance.until({1, 5}).only(portable),
                  one_pass_variance_if_short.since({1, 3}).until({1, 5}).only(wheel)}},
  };
}

}  // namespace dimscope
