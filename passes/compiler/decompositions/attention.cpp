#include <array>
#include <cmath>
#include <limits>

#include "model/base/since.hpp"
#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

/// Softmax that gives zeros for a row that is masked throughout.
Tensor safe_softmax(const Tensor& scores, std::int64_t dim) {
  const Tensor weights = scores.op("_softmax", {dim, false});
  const Tensor masked_rows = scores.op("eq.Scalar", {minus_infinity}).op("all.dim", {dim, true});
  return where(masked_rows, weights.op("zeros_like"), weights);
}

Tensor additive_mask(const Tensor& mask, DType dtype, const Call& call) {
  if (mask.dtype() != DType::boolean) return mask;
  const Tensor hidden = call.make("scalar_tensor", {minus_infinity}, {{"dtype", dtype}});
  return where(mask, 0.0, hidden);
}

struct Inputs {
  Tensor query;
  Tensor key;
  Tensor value;
  std::optional<Tensor> mask;
};

Tensor repeat_heads(const Tensor& tensor, std::int64_t heads) {
  return tensor.op("repeat_interleave.self_int", {heads / positive(tensor.size(-3), "the number of heads"), -3});
}

Tensor attend(const Inputs& inputs, bool groups_heads, const Call& call) {
  const Tensor query = inputs.query.widened();
  Tensor key = inputs.key.widened();
  Tensor value = inputs.value.widened();
  // The scale is shared between query and key, to keep their product small.
  const double scale = call.has("scale") ? call.real("scale") : 1 / std::sqrt(static_cast<double>(query.size(-1)));
  const double factor = std::sqrt(std::abs(scale));
  const Tensor scaled_query = query.op("mul.Scalar", {scale < 0 ? -factor : factor});
  std::optional<Tensor> mask = inputs.mask;
  if (call.flag("is_causal")) {
    const Tensor all = call.make("full", {Dims{query.size(-2), key.size(-2)}, true}, {{"dtype", DType::boolean}});
    mask = additive_mask(all.op("tril"), query.dtype(), call);
  }
  if (groups_heads && (key.size(-3) != query.size(-3) || value.size(-3) != query.size(-3))) {
    key = repeat_heads(key, query.size(-3));
    value = repeat_heads(value, query.size(-3));
  }
  Tensor scores = scaled_query.op("matmul", {key.transpose(-2, -1).op("mul.Scalar", {factor})});
  if (mask) scores = scores + *mask;
  return safe_softmax(scores, -1).op("matmul", {value}).to(inputs.query.dtype());
}

bool mask_suits_flash(const Tensor& mask, const Inputs& inputs) {
  const auto fits = [&](std::int64_t dim, std::int64_t size) { return mask.size(dim) == size || mask.size(dim) == 1; };
  if (mask.rank() != 2 && mask.rank() != 4) return false;
  if (!fits(-2, inputs.query.size(2)) || !fits(-1, inputs.key.size(2))) return false;
  return mask.rank() == 2 || (fits(0, inputs.query.size(0)) && fits(1, inputs.query.size(1)));
}

/// Whether torch picks its flash kernel for the CPU, whose result has a layout of its own.
bool suits_flash(const Inputs& inputs, bool groups_heads) {
  const auto& [query, key, value, mask] = inputs;
  for (const Tensor& tensor : {query, key, value}) {
    if (tensor.rank() != 4 || tensor.val().strides[3] != 1 || tensor.size(2) == 0) return false;
    if (tensor.size(0) != query.size(0) || tensor.size(3) != query.size(3)) return false;
  }
  if (key.size(1) != value.size(1) || (!groups_heads && key.size(1) != query.size(1))) return false;
  return !mask || mask_suits_flash(*mask, inputs);
}

Tensor attend_by_best_kernel(Inputs inputs, const Call& call) {
  const bool shares_one_head =
      call.release() >= since::flash_attention_shares_one_head && inputs.key.rank() == 4 && inputs.key.size(1) == 1;
  const bool is_flash = suits_flash(inputs, call.flag("enable_gqa") || shares_one_head);
  if (inputs.mask) inputs.mask = additive_mask(*inputs.mask, inputs.query.dtype(), call);
  const Tensor result = attend(inputs, is_flash || call.flag("enable_gqa"), call);
  return is_flash ? result.permute({2, 0, 1, 3}).contiguous().permute({1, 2, 0, 3}).detached() : result;
}

Tensor scaled_dot_product_attention(const Call& call) {
  if (call.real("dropout_p") != 0) fail("we lower attention only without dropout");
  Inputs inputs{call.self(), call.tensor("key"), call.tensor("value"), call.optional_tensor("attn_mask")};
  const bool lacks_batch = inputs.query.rank() == 3 && inputs.key.rank() == 3 && inputs.value.rank() == 3;
  if (!lacks_batch || call.release() < since::attention_adds_a_missing_batch) {
    return attend_by_best_kernel(inputs, call);
  }
  inputs = {inputs.query.unsqueeze(0), inputs.key.unsqueeze(0), inputs.value.unsqueeze(0), inputs.mask};
  if (inputs.mask && inputs.mask->rank() == 3) inputs.mask = inputs.mask->unsqueeze(0);
  return attend_by_best_kernel(inputs, call).squeeze(0);
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"scaled_dot_product_attention", scaled_dot_product_attention},
    {"_safe_softmax", [](const Call& call) { return safe_softmax(call.self(), call.integer("dim")); }},
});

}  // namespace

Decompositions attention_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
