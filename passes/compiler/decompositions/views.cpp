#include <algorithm>
#include <array>

#include "model/base/limits.hpp"
#include "passes/compiler/decompositions/composite.hpp"
#include "runtime/tensor/relabelling.hpp"
#include "runtime/tensor/tensor.hpp"

namespace dimscope::lowering {
namespace {

constexpr Limit pieces{"pieces of a split", 100'000};

Tensor itself(const Call& call) { return call.self(); }

Tensor reshape(const Call& call) {
  return call.self().reshape(call.has("other") ? call.tensor("other").sizes() : call.integers("shape"));
}

/// The sizes with dims `first` to `last` replaced.
Dims spliced(Dims sizes, std::int64_t first, std::int64_t last, const Dims& replacement) {
  if (first > last || last >= std::ssize(sizes)) fail("dims {} to {} are out of range", first, last);
  sizes.insert(sizes.erase(sizes.begin() + first, sizes.begin() + last + 1), replacement.begin(), replacement.end());
  return sizes;
}

Tensor flatten(const Call& call) {
  const Tensor x = call.self();
  if (x.rank() == 0) return x.reshape({1});
  const std::int64_t first = x.wrap(call.integer("start_dim"));
  const std::int64_t last = x.wrap(call.integer("end_dim"));
  if (first == last) return x;
  std::int64_t merged = 1;
  for (std::int64_t dim = first; dim <= last; ++dim) merged *= x.size(dim);
  return x.reshape(spliced(x.sizes(), first, last, {merged}));
}

Tensor unflatten(const Call& call) {
  const Tensor x = call.self();
  const std::int64_t dim = x.wrap(call.integer("dim"));
  return x.view(spliced(x.sizes(), dim, dim, resolve_view_sizes(call.integers("sizes"), x.size(dim))));
}

Tensor squeeze(const Call& call) {
  return call.self().op("squeeze.dims", {call.has("dim") ? call.integers("dim") : iota(call.self().rank())});
}

Tensor transpose(const Call& call) {
  const bool says_axis = call.has("axis0");
  return call.self().transpose(call.integer(says_axis ? "axis0" : "dim0"), call.integer(says_axis ? "axis1" : "dim1"));
}

Tensor reverse_dims(const Call& call) {
  Dims dims = iota(call.self().rank());
  std::ranges::reverse(dims);
  return call.self().permute(dims);
}

Tensor movedim(const Call& call) {
  const Tensor x = call.self();
  const Dims sources = call.integers("source");
  const Dims destinations = call.integers("destination");
  Dims dims(x.sizes().size(), -1);
  Dims others = iota(x.rank());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    dims.at(static_cast<std::size_t>(x.wrap(destinations.at(i)))) = x.wrap(sources[i]);
    std::erase(others, x.wrap(sources[i]));
  }
  std::size_t next = 0;
  for (std::int64_t& dim : dims) {
    if (dim < 0) dim = others.at(next++);
  }
  return x.permute(dims);
}

Tensor narrow(const Call& call) {
  const std::int64_t dim = call.integer("dim");
  const std::int64_t start = call.integer("start") + (call.integer("start") < 0 ? call.self().size(dim) : 0);
  return call.self().slice(dim, start, start + call.integer("length"));
}

Tensor split_evenly(const Tensor& x, std::int64_t length, std::int64_t dim) {
  pieces.enforce(static_cast<std::uint64_t>(x.size(dim) / positive(length, "the split size")));
  Dims sizes(static_cast<std::size_t>(x.size(dim) / length), length);
  if (x.size(dim) % length != 0 || sizes.empty()) sizes.push_back(x.size(dim) % length);
  return x.op("split_with_sizes", {sizes, dim});
}

Tensor split(const Call& call) {
  if (call.is(".sizes")) return call.forward_to("split_with_sizes");
  return split_evenly(call.self(), call.integer("split_size"), call.integer("dim"));
}

Tensor chunk(const Call& call) {
  const std::int64_t count = positive(call.integer("chunks"), "chunks");
  return split_evenly(call.self(), (call.self().size(call.integer("dim")) + count - 1) / count, call.integer("dim"));
}

/// The first pieces are longer by one where the length does not divide.
std::vector<Tensor> sections(const Tensor& x, std::int64_t count, std::int64_t dim) {
  pieces.enforce(static_cast<std::uint64_t>(count));
  std::vector<Tensor> slices;
  for (std::int64_t i = 0, start = 0; i < count; ++i) {
    const std::int64_t end = start + x.size(dim) / count + (i < x.size(dim) % count ? 1 : 0);
    slices.push_back(x.slice(x.wrap(dim), start, end));
    start = end;
  }
  return slices;
}

Tensor tensor_split(const Call& call) {
  return call.tuple(sections(call.self(), call.integer("sections"), call.integer("dim")));
}

Tensor unbind(const Call& call) {
  const std::int64_t dim = call.self().wrap(call.integer("dim"));
  std::vector<Tensor> slices = sections(call.self(), call.self().size(dim), dim);
  for (Tensor& slice : slices) slice = slice.squeeze(dim);
  return call.tuple(slices);
}

Tensor stack_by_cat(const Call& call) {
  std::vector<Tensor> tensors = call.tensors("tensors");
  Dims sizes = tensors.at(0).sizes();
  const std::int64_t given = call.integer("dim");
  const std::int64_t dim = given < 0 ? given + std::ssize(sizes) + 1 : given;
  if (dim < 0 || dim >= std::ssize(sizes)) {
    for (Tensor& tensor : tensors) tensor = tensor.unsqueeze(dim);
    return cat(tensors, given);
  }
  sizes.insert(sizes.begin() + dim, std::ssize(tensors));
  return cat(tensors, dim).view(sizes).detached();
}

Tensor tile(const Call& call) {
  Dims repeats = call.integers("dims");
  while (std::ssize(repeats) < call.self().rank()) repeats.insert(repeats.begin(), 1);
  return call.self().op("repeat", {repeats});
}

Tensor repeat_interleave(const Call& call) {
  const Tensor x = call.has("dim") ? call.self() : call.self().op("flatten.using_ints");
  const std::int64_t dim = call.has("dim") ? x.wrap(call.integer("dim")) : 0;
  const Tensor repeated =
      x.unsqueeze(dim + 1).expand(spliced(x.sizes(), dim, dim, {x.size(dim), call.integer("repeats")}));
  return repeated.op("clone", {}, {{"memory_format", MemoryFormat::contiguous}})
      .op("flatten.using_ints", {dim, dim + 1});
}

Tensor broadcast_tensors(const Call& call) {
  std::vector<Tensor> tensors = call.tensors("tensors");
  Dims sizes;
  for (const Tensor& tensor : tensors) sizes = broadcast_sizes(sizes, tensor.sizes());
  for (Tensor& tensor : tensors) {
    if (tensor.sizes() != sizes) tensor = tensor.expand(sizes);
  }
  return call.tuple(tensors);
}

Tensor meshgrid(const Call& call) {
  std::vector<Tensor> axes = call.tensors("tensors");
  const bool swaps = call.has("indexing") && call.text("indexing") == "xy" && axes.size() > 1;
  if (swaps) std::swap(axes[0], axes[1]);
  Dims sizes;
  for (const Tensor& axis : axes) sizes.push_back(element_count(axis.sizes()));
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Dims alone(axes.size(), 1);
    alone[i] = -1;
    axes[i] = axes[i].view(alone).expand(sizes);
  }
  if (swaps) std::swap(axes[0], axes[1]);
  return call.tuple(axes);
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"_unsafe_view", [](const Call& call) { return call.self().view(call.integers("size")); }},
    {"broadcast_tensors", broadcast_tensors},
    {"broadcast_to", [](const Call& call) { return call.forward_to("expand"); }},
    {"chunk", chunk},
    {"concat concatenate", [](const Call& call) { return call.forward_to("cat"); }},
    {"contiguous",
     [](const Call& call) { return call.self().contiguous(call.memory_format().value_or(MemoryFormat::contiguous)); }},
    {"detach", [](const Call& call) { return call.self().op("alias"); }},
    {"detach_ lift_fresh", itself},
    {"expand_as", [](const Call& call) { return call.self().expand(call.tensor("other").sizes()); }},
    {"flatten.using_ints", flatten},
    {"meshgrid meshgrid.indexing", meshgrid},
    {"movedim.int movedim.intlist moveaxis.int moveaxis.intlist", movedim},
    {"mT", [](const Call& call) { return call.self().transpose(-2, -1); }},
    {"narrow", narrow},
    {"repeat_interleave.self_int", repeat_interleave},
    {"reshape reshape_as", reshape},
    {"split.Tensor split.sizes unsafe_split.Tensor", split},
    {"squeeze squeeze.dim", squeeze},
    {"stack", stack_by_cat},
    {"t numpy_T", reverse_dims},
    {"tensor_split.sections", tensor_split},
    {"tile", tile},
    {"transpose.int swapaxes swapdims", transpose},
    {"unbind.int", unbind},
    {"unflatten.int", unflatten},
    {"view_as", [](const Call& call) { return call.self().view(call.tensor("other").sizes()); }},
});

}  // namespace

Decompositions view_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
