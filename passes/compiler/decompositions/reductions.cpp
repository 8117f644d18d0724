#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "model/base/since.hpp"
#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

Tensor sum(const Call& call) { return call.self().op("sum.dim_IntList", {Dims{}}, {{"dtype", call["dtype"]}}); }

Tensor all(const Call& call) {
  const Tensor failures = call.self().op("logical_not");
  const Tensor found =
      failures.op(call.is(".dim") && !call.is(".dims") ? "any.dim" : "any.dims", {call["dim"], call.flag("keepdim")});
  const Tensor result = found.op("logical_not");
  return call.self().dtype() == DType::uint8 ? result.to(DType::uint8) : result;
}

Tensor variance_of(const Tensor& x, const Operand& correction, const Call& call) {
  return x.op("var.correction", {call["dim"]}, {{"correction", correction}, {"keepdim", call.flag("keepdim")}});
}

Tensor variance(const Call& call) { return variance_of(call.self(), call.flag("unbiased") ? 1 : 0, call); }

Tensor deviation(const Call& call) {
  const double usual = call.is(".correction") || call.flag("unbiased") ? 1 : 0;
  const double correction = call.has("correction") ? call.real("correction") : usual;
  return variance_of(call.self().widened(), correction, call).op("sqrt").to(call.self().dtype());
}

Tensor vector_norm(const Call& call) {
  const double order = call.real("ord");
  const DType dtype = call.dtype_or(call.self().dtype());
  const bool keepdim = call.flag("keepdim");
  Dims dims = call.has("dim") ? call.integers("dim") : Dims{};
  if (order == 0) fail("we do not lower a norm of order 0");
  if (std::isinf(order)) return call.self().op("abs").op(order > 0 ? "amax" : "amin", {dims, keepdim}).to(dtype);

  const Tensor x = call.self().to(dtype == DType::float64 ? dtype : DType::float32);
  const auto is_single = [&](std::int64_t dim) { return x.size(dim) == 1; };
  if (std::ranges::all_of(dims.empty() ? iota(x.rank()) : dims, is_single)) {
    if (!keepdim) fail("we lower a norm of single elements only with keepdim");
    return x.op("abs").to(dtype).contiguous();
  }
  if (call.release() >= since::norm_wraps_its_dims) {
    for (std::int64_t& dim : dims) dim = x.wrap(dim);
  }
  const Tensor powers = (std::fmod(order, 2) == 0 ? x : x.op("abs")).op("pow.Tensor_Scalar", {call["ord"]});
  return powers.sum(dims.empty() ? none : Operand(dims), keepdim).op("pow.Tensor_Scalar", {1 / order}).to(dtype);
}

Tensor logsumexp(const Call& call) {
  const Tensor x = call.self().widened();
  const Tensor largest = x.op("amax", {call["dim"], true});
  const Tensor is_infinite = largest.op("abs").op("eq.Scalar", {std::numeric_limits<double>::infinity()});
  const Tensor shift = largest.op("masked_fill.Scalar", {is_infinite, 0});
  const Tensor final_shift = call.flag("keepdim") ? shift : shift.op("squeeze.dims", {call["dim"]});
  return ((x - shift).op("exp").sum(call["dim"], call.flag("keepdim")).op("log") + final_shift).to(call.self().dtype());
}

Tensor diff(const Call& call) {
  const std::int64_t dim = call.integer("dim");
  std::vector<Tensor> parts{call.self()};
  if (call.has("prepend")) parts.insert(parts.begin(), call.tensor("prepend"));
  if (call.has("append")) parts.push_back(call.tensor("append"));
  Tensor x = parts.size() == 1 ? parts[0] : cat(parts, dim);
  for (std::int64_t i = 0; i < positive(call.integer("n"), "n"); ++i) {
    const Tensor earlier = x.slice(dim, 0, x.size(dim) - 1);
    const Tensor later = x.slice(dim, 1, x.size(dim));
    x = x.dtype() == DType::boolean ? later.op("logical_xor", {earlier}) : later - earlier;
  }
  return x;
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"all all.dim all.dims", all},
    {"diff", diff},
    {"linalg_vector_norm", vector_norm},
    {"logsumexp", logsumexp},
    {"std std.correction std.dim", deviation},
    {"sum", sum},
    {"var var.dim", variance},
});

}  // namespace

Decompositions reduction_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
