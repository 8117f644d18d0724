#include <algorithm>
#include <array>

#include "passes/compiler/decompositions/composite.hpp"
#include "passes/meta/strides.hpp"
#include "runtime/tensor/tensor.hpp"

namespace dimscope::lowering {
namespace {

Dims leading(const Tensor& tensor, std::int64_t dropped) {
  Dims sizes = tensor.sizes();
  sizes.resize(static_cast<std::size_t>(std::max<std::int64_t>(tensor.rank() - dropped, 0)));
  return sizes;
}

Tensor sum_of_products(const Tensor& a, const Tensor& b, const Dims& dims) {
  const Tensor wide = a.widened();
  return (wide * b.widened()).sum(dims).to(a.dtype());
}

Tensor matrix_times_vector(const Tensor& matrix, const Tensor& vector) { return sum_of_products(matrix, vector, {1}); }

Tensor as_matrix(const Tensor& tensor) { return tensor.reshape({element_count(leading(tensor, 1)), tensor.size(-1)}); }

/// The batch dims of a contiguous tensor fold into its rows, which makes a batched product a plain one.
Tensor folded_product(const Tensor& batched, const Tensor& other) {
  if (other.rank() == 1) return matrix_times_vector(as_matrix(batched), other).view(leading(batched, 1));
  return as_matrix(batched).op("mm", {other}).view(joined(leading(batched, 1), Dims{other.size(1)}));
}

Tensor batched_product(const Tensor& a, const Tensor& b) {
  Dims sizes = broadcast_sizes(leading(a, 2), leading(b, 2));
  const std::int64_t batch = element_count(sizes);
  const auto batched = [&](const Tensor& tensor, const Dims& own) {
    return tensor.expand(joined(sizes, own)).reshape(joined({batch}, own));
  };
  const Tensor left = batched(a, {a.rank() > 1 ? a.size(-2) : 1, a.size(-1)});
  const Tensor right = b.rank() > 1 ? batched(b, {b.size(-2), b.size(-1)}) : batched(b, {b.size(0)}).unsqueeze(2);
  if (a.rank() > 1) sizes.push_back(a.size(-2));
  if (b.rank() == 1) return left.op("bmm", {right}).squeeze(-1).view(sizes);
  sizes.push_back(b.size(-1));
  return left.op("bmm", {right}).view(sizes);
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.rank() == 1 && b.rank() == 1) return sum_of_products(a, b, {});
  if (a.rank() == 2 && b.rank() == 1) return matrix_times_vector(a, b);
  if (a.rank() == 1 && b.rank() == 2) return a.unsqueeze(0).op("mm", {b}).squeeze(0);
  if (a.rank() == 2 && b.rank() == 2) return a.op("mm", {b});
  if (b.rank() <= 2 && is_contiguous(a.val())) return folded_product(a, b);
  if (a.rank() == 1 && is_contiguous(b.val())) return folded_product(b.transpose(-2, -1), a);
  return batched_product(a, b);
}

Tensor linear(const Call& call) {
  const Tensor x = call.self();
  const auto transposed_weight = [&] { return call.tensor("weight").op("t"); };
  const std::optional<Tensor> bias = call.optional_tensor("bias");
  if (!bias) return matmul(x, transposed_weight());
  if (x.rank() == 2) return bias->op("addmm", {x, transposed_weight()});
  if (bias->rank() == 1 && is_contiguous(bias->val()) && is_contiguous(x.val())) {
    const Tensor product = bias->op("addmm", {as_matrix(x), transposed_weight()});
    return product.view(joined(leading(x, 1), Dims{product.size(1)}));
  }
  return matmul(x, transposed_weight()) + *bias;
}

Tensor baddbmm(const Call& call) {
  const Tensor base = call.self().widened();
  const Tensor left = call.tensor("batch1").widened();
  Tensor result = left.op("bmm", {call.tensor("batch2").widened()});
  if (call.real("alpha") != 1) result = result * call["alpha"];
  if (call.real("beta") != 0) result = (call.real("beta") == 1 ? base : base * call["beta"]) + result;
  return result.to(call.self().dtype());
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"baddbmm", baddbmm},
    {"dot", [](const Call& call) { return sum_of_products(call.self(), call.tensor("tensor"), {}); }},
    {"linear", linear},
    {"matmul", [](const Call& call) { return matmul(call.self(), call.tensor("other")); }},
    {"mv", [](const Call& call) { return matrix_times_vector(call.self(), call.tensor("vec")); }},
    {"outer", [](const Call& call) { return call.self().reshape({call.self().size(0), 1}) * call["vec2"]; }},
});

}  // namespace

Decompositions product_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
