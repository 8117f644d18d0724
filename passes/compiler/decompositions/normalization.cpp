#include <array>
#include <limits>
#include <utility>

#include "model/base/since.hpp"
#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

struct BatchNormOperands {
  std::optional<Tensor> weight;
  std::optional<Tensor> bias;
  std::optional<Tensor> mean;
  std::optional<Tensor> variance;
};

Tensor normalize_batch(const Tensor& x, const BatchNormOperands& with, bool is_training, const Call& call) {
  if (!with.mean) {
    return x
        .op("_native_batch_norm_legit.no_stats", {with.weight, with.bias, is_training, call["momentum"], call["eps"]})
        .item(0);
  }
  if (is_training) fail("it updates its running statistics; export the model in evaluation mode");
  return x
      .op("_native_batch_norm_legit_no_training",
          {with.weight, with.bias, with.mean, with.variance, call["momentum"], call["eps"]})
      .item(0);
}

Tensor batch_norm(const Call& call) {
  const BatchNormOperands operands{call.optional_tensor("weight"), call.optional_tensor("bias"),
                                   call.optional_tensor("running_mean"), call.optional_tensor("running_var")};
  return normalize_batch(call.self(), operands, call.flag("training"), call);
}

/// A batch norm over one sample whose channels are all the samples' channels.
Tensor instance_norm(const Call& call) {
  const Tensor x = call.self();
  const auto for_each_sample = [&](std::string_view name) {
    return call.optional_tensor(name).transform([&](const Tensor& own) { return own.op("repeat", {Dims{x.size(0)}}); });
  };
  const BatchNormOperands operands{for_each_sample("weight"), for_each_sample("bias"), for_each_sample("running_mean"),
                                   for_each_sample("running_var")};
  Dims merged = x.sizes();
  merged.at(1) *= std::exchange(merged[0], 1);
  const Tensor result = normalize_batch(x.contiguous().view(merged), operands, call.flag("use_input_stats"), call);
  if (operands.mean && operands.variance && call.release() < since::instance_norm_leaves_unchanged_statistics) {
    // Older torch writes the statistics back even when they have not changed, which makes them mutable buffers.
    for (const auto& [name, repeated] :
         {std::pair("running_mean", *operands.mean), {"running_var", *operands.variance}}) {
      const Tensor buffer = call.tensor(name).op("alias");
      buffer.op("copy_", {repeated.view({x.size(0), x.size(1)}).op("mean.dim", {Dims{0}})});
    }
  }
  return result.view(x.sizes());
}

Tensor layer_norm(const Call& call) {
  return call.self()
      .op("native_layer_norm", {call["normalized_shape"], call["weight"], call["bias"], call["eps"]})
      .item(0);
}

Tensor group_norm(const Call& call) {
  Tensor x = call.self();
  if (call.release() < since::group_norm_keeps_its_inputs_strides) x = x.contiguous(x.suggested_format());
  const std::int64_t channels = x.size(1);
  const std::int64_t pixels = element_count(DimsView(x.val().sizes).subspan(2));
  return x
      .op("native_group_norm",
          {call["weight"], call["bias"], x.size(0), channels, pixels, call["num_groups"], call["eps"]})
      .item(0);
}

Tensor rms_norm(const Call& call) {
  const Tensor x = call.self().widened();
  Dims dims;
  for (std::int64_t i = 0; i < std::ssize(call.integers("normalized_shape")); ++i) dims.push_back(x.rank() - 1 - i);
  const double epsilon =
      x.dtype() == DType::float64 ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  const Tensor mean_square = x.op("pow.Tensor_Scalar", {2}).op("mean.dim", {dims, true});
  const Tensor result = x * mean_square.op("add.Scalar", {call.has("eps") ? call.real("eps") : epsilon}).op("rsqrt");
  return (call.has("weight") ? result * call["weight"] : result).to(call.self().dtype());
}

Tensor weight_norm(const Call& call) {
  const Tensor direction = call.self().contiguous();
  const std::int64_t dim = call.integer("dim");
  if (direction.dtype() != DType::float32 || (dim != 0 && dim != direction.rank() - 1)) {
    fail("we lower weight norm only in float32, over the first or last dim");
  }
  Dims others = iota(direction.rank());
  std::erase(others, dim);
  return direction * (call.tensor("g") / direction.op("linalg_vector_norm", {2, others, true}));
}

Tensor cosine_similarity(const Call& call) {
  const Tensor first = call.self();
  const Tensor second = call.tensor("x2");
  const std::vector<Tensor> both = call.make("broadcast_tensors", {std::vector{first, second}}).items();
  const Dims dim{call.integer("dim")};
  const auto norm_of = [&](const Tensor& x) { return x.op("linalg_vector_norm", {2, dim, true}).op("clone"); };
  const std::array norms{norm_of(both[0]), norm_of(both[1])};
  const bool bound_is_tensor = call.release() >= since::cosine_similarity_clamps_by_a_tensor;
  const Operand bound =
      bound_is_tensor ? Operand(call.make("scalar_tensor", {call["eps"]}, {{"dtype", first.dtype()}})) : call["eps"];
  for (const Tensor& norm : norms) norm.op(bound_is_tensor ? "clamp_.Tensor" : "clamp_", {bound});
  const Tensor second_unit = both[1] / norms[1];
  return (both[0] / norms[0] * second_unit).sum(dim);
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"_weight_norm", weight_norm},
    {"batch_norm", batch_norm},
    {"cosine_similarity", cosine_similarity},
    {"group_norm", group_norm},
    {"instance_norm", instance_norm},
    {"layer_norm", layer_norm},
    {"rms_norm", rms_norm},
});

}  // namespace

Decompositions normalization_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
