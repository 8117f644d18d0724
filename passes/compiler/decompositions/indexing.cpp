#include <array>

#include "model/base/since.hpp"
#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

/// Indices that leave the dims before `dim` whole.
std::vector<std::optional<Tensor>> only_at(std::int64_t dim, const Tensor& index) {
  std::vector<std::optional<Tensor>> indices(static_cast<std::size_t>(dim));
  indices.emplace_back(index);
  return indices;
}

Tensor index_copy(const Call& call) {
  const Tensor x = call.self();
  return x.op("index_put", {only_at(x.wrap(call.integer("dim")), call.tensor("index")), call["source"]}).contiguous();
}

Tensor index_add(const Call& call) {
  const Tensor x = call.self();
  const Tensor source = call.real("alpha") == 1 ? call.tensor("source") : call.tensor("source") * call["alpha"];
  return x.op("index_put", {only_at(x.wrap(call.integer("dim")), call.tensor("index")), source, true}).contiguous();
}

Tensor select_scatter(const Call& call) {
  const Tensor x = call.self();
  const std::int64_t dim = x.wrap(call.integer("dim"));
  const std::int64_t index = call.integer("index");
  Dims sizes(x.sizes().size(), 1);
  sizes.at(static_cast<std::size_t>(dim)) = -1;
  const Tensor mask =
      call.arange(0, x.size(dim)).view(sizes).op("eq.Scalar", {index < 0 ? index + x.size(dim) : index});
  return where(mask, call.tensor("src").unsqueeze(dim).expand(x.sizes()), x);
}

Tensor roll_along(const Tensor& x, std::int64_t shift, std::int64_t dim, const Call& call) {
  const std::int64_t size = x.size(dim);
  const std::int64_t start = ((size - shift) % size + size) % size;
  return x.op("index_select", {x.wrap(dim), (call.arange(0, size) + start).op("fmod.Scalar", {size})});
}

Tensor roll(const Call& call) {
  Tensor x = call.self();
  if (element_count(x.sizes()) == 0) return x.op("clone");
  const Dims shifts = call.integers("shifts");
  const Dims dims = call.integers("dims");
  if (dims.empty()) return roll_along(x.op("flatten.using_ints"), shifts.at(0), 0, call).view(x.sizes());
  for (std::size_t i = 0; i < dims.size(); ++i) x = roll_along(x, shifts.at(i), dims[i], call);
  return x;
}

Tensor one_hot(const Call& call) {
  const std::int64_t classes = positive(call.integer("num_classes"), "num_classes");
  if (call.release() >= since::one_hot_compares_with_arange) {
    const Tensor column = call.self().unsqueeze(-1);
    return column.op("eq.Tensor", {call.arange(0, classes, DType::int64)}).to(DType::int64);
  }
  const Tensor row = call.arange(0, classes, DType::int64);
  return call.self().unsqueeze(-1).op("eq.Tensor", {row}).to(DType::int64);
}

Tensor grid_sampler(const Call& call) {
  if (call.self().rank() != 4) fail("we lower grid sampling only in two dimensions");
  return call.forward_to("grid_sampler_2d");
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"_unsafe_index.Tensor", [](const Call& call) { return call.forward_to("index.Tensor"); }},
    {"_unsafe_index_put", [](const Call& call) { return call.forward_to("index_put"); }},
    {"grid_sampler", grid_sampler},
    {"index_add", index_add},
    {"index_copy", index_copy},
    {"one_hot", one_hot},
    {"roll", roll},
    {"select_scatter", select_scatter},
});

}  // namespace

Decompositions indexing_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
