#include <array>

#include "model/base/since.hpp"
#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

/// Computes a 16-bit input in float32, as torch's decompositions do.
template <Tensor (*Formula)(const Tensor&, const Call&)>
Tensor widely(const Call& call) {
  return Formula(call.self().widened(), call).to(call.self().dtype());
}

Tensor silu(const Tensor& x, const Call& /*call*/) { return x * x.op("sigmoid"); }

Tensor relu6_of_three_more(const Tensor& x) { return (x + 3).clamp(0, none).clamp(none, 6); }
Tensor hardswish(const Tensor& x, const Call& /*call*/) { return x * relu6_of_three_more(x) / 6; }
Tensor hardsigmoid(const Tensor& x, const Call& /*call*/) { return relu6_of_three_more(x) / 6; }

Tensor mish(const Tensor& x, const Call& /*call*/) {
  const Tensor soft = x.op("exp").op("log1p");
  return x * where(x.op("gt.Scalar", {20}), x, soft).op("tanh");
}

Tensor softplus(const Tensor& x, const Call& call) {
  const Tensor scaled = x * call["beta"];
  const Tensor soft = scaled.op("exp").op("log1p") / call["beta"];
  return where(scaled.op("gt.Scalar", {call["threshold"]}), x, soft);
}

Tensor celu(const Tensor& x, const Call& call) {
  const Tensor below = call.real("alpha") == 1 ? x.op("expm1") : (x / call["alpha"]).op("expm1") * call["alpha"];
  return where(x.op("gt.Scalar", {0}), x, below);
}

Tensor glu(const Tensor& x, const Call& call) {
  const std::int64_t dim = x.wrap(call.integer("dim"));
  const std::int64_t half = x.size(dim) / 2;
  const Tensor value = x.slice(dim, 0, half);
  return value * x.slice(dim, half, 2 * half).op("sigmoid");
}

Tensor log_sigmoid(const Tensor& x, const Call& call) {
  const Tensor low = call.make("full", {Dims{}, 0}, {{"dtype", x.dtype()}}).op("minimum", {x});
  return low - x.op("abs").op("neg").op("exp").op("log1p");
}

Tensor selu(const Call& call) { return call.self().op("elu", {1.6732632423543772, 1.0507009873554805}); }

Tensor relu6(const Call& call) { return call.self().op("hardtanh", {0, 6}); }

Tensor prelu(const Call& call) {
  const Tensor x = call.self();
  Tensor weight = call.tensor("weight");
  if (weight.rank() != x.rank()) {
    Dims sizes(x.sizes().size(), 1);
    if (x.rank() > 1) sizes[1] = element_count(weight.sizes());
    weight = weight.reshape(sizes);
  }
  const Tensor above = x.op("gt.Scalar", {0});
  return where(above, x, weight * x);
}

Tensor softshrink(const Call& call) {
  const Tensor x = call.self();
  const bool rounds_bound = element_size(x.dtype()) == 2 && call.release() >= since::softshrink_rounds_its_bound;
  const Operand bound =
      rounds_bound ? Operand(call.make("scalar_tensor", {call["lambd"]}, {{"dtype", x.dtype()}})) : call["lambd"];
  const Tensor outside = x.op("abs").op(rounds_bound ? "gt.Tensor" : "gt.Scalar", {bound});
  const Tensor shrunk = x - x.op("sign") * bound;
  return where(outside, shrunk, x * 0);
}

Tensor hardshrink(const Call& call) {
  return where(call.self().op("abs").op("le.Scalar", {call["lambd"]}), 0, call.self());
}

Tensor threshold(const Call& call) {
  return where(call.self().op("le.Scalar", {call["threshold"]}), call["value"], call.self());
}

Tensor softmax(const Call& call) {
  const Tensor x = call.self();
  return x.to(call.dtype_or(x.dtype())).op(call.is("log_") ? "_log_softmax" : "_softmax", {call["dim"], false});
}

Tensor idle_dropout(const Call& call) {
  if (call.flag("train") && call.real("p") != 0) fail("we lower this dropout only in evaluation mode");
  return call.self();
}

Tensor dropout(const Call& call) {
  if (call.flag("train") && call.real("p") != 0) return call.self().op("native_dropout", {call["p"], true}).item(0);
  return call.release() < since::idle_dropout_makes_no_clone ? call.self().op("clone") : call.self();
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"celu", widely<celu>},
    {"dropout", dropout},
    {"dropout_ alpha_dropout feature_dropout feature_alpha_dropout", idle_dropout},
    {"glu", widely<glu>},
    {"hardshrink", hardshrink},
    {"hardsigmoid", widely<hardsigmoid>},
    {"hardswish", widely<hardswish>},
    {"log_sigmoid", widely<log_sigmoid>},
    {"mish", widely<mish>},
    {"prelu _prelu_kernel", prelu},
    {"relu6", relu6},
    {"selu", selu},
    {"silu", widely<silu>},
    {"softmax.int log_softmax.int", softmax},
    {"softplus", widely<softplus>},
    {"softshrink", softshrink},
    {"threshold", threshold},
});

}  // namespace

Decompositions activation_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
