#include <array>

#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

Tensor max_pool(const Call& call) {
  return call.self()
      .op(call.is("2d") ? "max_pool2d_with_indices" : "max_pool3d_with_indices",
          {call["kernel_size"], call["stride"], call["padding"], call["dilation"], call["ceil_mode"]})
      .item(0);
}

/// A one-dimensional pool is a two-dimensional one over a single row.
Dims over_one_row(const Call& call, std::string_view name, std::int64_t for_height) {
  const Dims given = call.integers(name);
  return {for_height, given.empty() ? call.integers("kernel_size").at(0) : given[0]};
}

Tensor max_pool1d(const Call& call) {
  const Tensor pooled = call.self().unsqueeze(-2).op(
      "max_pool2d_with_indices",
      {over_one_row(call, "kernel_size", 1), over_one_row(call, "stride", 1), over_one_row(call, "padding", 0),
       over_one_row(call, "dilation", 1), call["ceil_mode"]});
  if (!call.is("with_indices")) return pooled.item(0).squeeze(-2);
  const std::vector<Tensor> results = pooled.items();
  return call.tuple({results.at(0).squeeze(-2), results.at(1).squeeze(-2)});
}

Tensor avg_pool1d(const Call& call) {
  return call.self()
      .unsqueeze(-2)
      .op("avg_pool2d", {over_one_row(call, "kernel_size", 1), over_one_row(call, "stride", 1),
                         over_one_row(call, "padding", 0), call["ceil_mode"], call["count_include_pad"]})
      .squeeze(-2);
}

Tensor adaptive_avg_pool(const Call& call) {
  const Tensor x = call.self();
  const bool is_planar = call.is("2d");
  const Dims sizes = call.integers("output_size", is_planar ? 2 : 3);
  if (sizes != Dims(sizes.size(), 1)) return x.op(is_planar ? "_adaptive_avg_pool2d" : "_adaptive_avg_pool3d", {sizes});
  const Tensor mean = x.op("mean.dim", {is_planar ? Dims{-1, -2} : Dims{-1, -2, -3}, true});
  if (x.suggested_format() != (is_planar ? MemoryFormat::channels_last : MemoryFormat::channels_last_3d)) return mean;
  // The mean is contiguous, so torch relabels it as channels-last.
  Dims strides(x.sizes().size(), x.size(1));
  strides[1] = 1;
  return mean.op("as_strided", {mean.sizes(), strides});
}

Tensor adaptive_avg_pool1d(const Call& call) {
  return call.self().unsqueeze(-2).op("adaptive_avg_pool2d", {over_one_row(call, "output_size", 1)}).squeeze(-2);
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"adaptive_avg_pool1d", adaptive_avg_pool1d},
    {"adaptive_avg_pool2d adaptive_avg_pool3d", adaptive_avg_pool},
    {"avg_pool1d", avg_pool1d},
    {"max_pool1d max_pool1d_with_indices", max_pool1d},
    {"max_pool2d max_pool3d", max_pool},
});

}  // namespace

Decompositions pooling_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
