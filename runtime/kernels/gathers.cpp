// Operators that read or write by one tensor of indices along one dim.

#include <algorithm>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/selection.hpp"

namespace dimscope {
namespace {

void require_integer_indices(const Tensor& index) {
  require(index.dtype == DType::int64 || index.dtype == DType::int32, "the indices are {}, not int32 or int64",
          name_of(index.dtype));
}

Shapes infer_embedding(const Call& call) {
  const Tensor& weight = call.tensor("weight");
  require(weight.rank() == 2, "weight has rank {}, not 2", weight.rank());
  require_integer_indices(call.tensor("indices"));
  Dims sizes = call.tensor("indices").sizes;
  sizes.push_back(weight.sizes[1]);
  return {{weight.dtype, std::move(sizes)}};
}

void run_embedding(const Call& call) {
  const Tensor& weight = call.tensor("weight");
  const Tensor offsets = offsets_along(weight, 0, call.tensor("indices")).unsqueezed(-1);
  read_selection({weight.selected(0, 0).expanded(call.out().sizes), offsets}, call.out());
}

Shapes infer_index_select(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Tensor& index = call.tensor("index");
  require_integer_indices(index);
  require(index.rank() <= 1, "index has rank {}, and may have at most 1", index.rank());
  require(self.rank() > 0 || index.numel() == 1, "a tensor of rank 0 takes one index, not {}", index.numel());
  return {{self.dtype, resized(self.sizes, wrap_dim(call.integer("dim"), self.rank()), index.numel())}};
}

void run_index_select(const Call& call) {
  const Tensor& self = call.tensor("self");
  const std::int64_t dim = wrap_dim(call.integer("dim"), self.rank());
  const Tensor offsets = offsets_along(self, dim, call.tensor("index"));
  const Tensor base = self.strided(call.out().sizes, resized(self.strides, dim, 0));
  read_selection({base, self.rank() == 0 ? offsets.reshaped({}) : with_trailing_dims(offsets, self.rank() - 1 - dim)},
                 call.out());
}

/// Refuses unless each index of `index` is one of `tensor` too, except along `free_dim`.
void require_within(const Tensor& index, const Tensor& tensor, std::int64_t free_dim) {
  const std::int64_t rank = std::max<std::int64_t>(tensor.rank(), 1);
  bool fits = std::max<std::int64_t>(index.rank(), 1) == rank;
  for (std::int64_t dim = 0; fits && dim < rank; ++dim) fits = dim == free_dim || index.size(dim) <= tensor.size(dim);
  if (fits || index.numel() == 0) return;
  refuse(fmt::format("an index of sizes {} does not fit {}", format_sizes(index.sizes), format_sizes(tensor.sizes)));
}

void check_index(const Call& call) {
  const Tensor& self = call.tensor("self");
  require_integer_indices(call.tensor("index"));
  require_within(call.tensor("index"), self, wrap_dim(call.integer("dim"), self.rank()));
}

/// The corner of `tensor` that has the sizes of `index`. Either may have rank 0 where the other has rank 1.
Tensor corner_like(const Tensor& tensor, const Tensor& index) {
  Dims strides = tensor.strides;
  strides.resize(index.sizes.size());
  return tensor.strided(index.sizes, std::move(strides));
}

/// The elements of `tensor` at the index's own coordinates, but for its value along dim.
Selection along_dim(const Tensor& tensor, const Call& call) {
  const Tensor& index = call.tensor("index");
  const std::int64_t dim = wrap_dim(call.integer("dim"), tensor.rank());
  Tensor base = corner_like(tensor, index);
  base.strides = resized(base.strides, dim, 0);
  return {base, offsets_along(tensor, dim, index)};
}

Shapes infer_gather(const Call& call) {
  check_index(call);
  return {{call.tensor("self").dtype, call.tensor("index").sizes}};
}

void run_gather(const Call& call) { read_selection(along_dim(call.tensor("self"), call), call.out()); }

Shapes infer_scatter(const Call& call) {
  check_index(call);
  if (call.has("src")) require_within(call.tensor("index"), call.tensor("src"), -1);
  return like_self(call);
}

template <bool accumulate>
void run_scatter(const Call& call) {
  const Tensor& out = call.out();
  const Tensor& index = call.tensor("index");
  copy_elements(call.tensor("self"), out);
  if (index.numel() == 0) return;
  const Tensor values =
      call.has("value") ? scalar_tensor(out.dtype, call.scalar("value")) : corner_like(call.tensor("src"), index);
  update_selection(out, values, accumulate, [&](const Tensor& tensor) { return along_dim(tensor, call); });
}

}  // namespace

Kernels gather_kernels() {
  const Guard long_index = dtype_in({"index"}, {DType::int64});
  const Guard real_types = dtype_in({"self"}, dtypes::realhbbf16);
  const std::vector<Guard> by_value{same_dtype({"self", "out"}), long_index, real_types};
  const std::vector<Guard> by_source{same_dtype({"self", "src", "out"}), long_index, real_types};
  const Guard dim_has_elements = guard(
      "self's dim is not empty", [](const Call& call) { return call.tensor("self").size(call.integer("dim")) > 0; });
  return {
      {.name = "aten::embedding.out",
       .infer = infer_embedding,
       .run = run_embedding,
       .guards = {same_dtype({"weight", "out"}), same_dim_order({"weight", "indices", "out"})}},
      {.name = "aten::index_select.out",
       .infer = infer_index_select,
       .run = run_index_select,
       .guards = default_order_copy_guards() + dim_has_elements},
      {.name = "aten::gather.out",
       .infer = infer_gather,
       .run = run_gather,
       .guards = by_value,
       .assumes = {as_if_contiguous({"self", "index", "out"})}},
      {.name = "aten::scatter.src_out",
       .infer = infer_scatter,
       .run = run_scatter<false>,
       .guards = by_source,
       .assumes = {as_if_contiguous({"self", "index", "src", "out"})}},
      {.name = "aten::scatter.value_out",
       .infer = infer_scatter,
       .run = run_scatter<false>,
       .guards = by_value + fits_out_dtype("value"),
       .assumes = {as_if_contiguous({"self", "index", "out"})}},
      {.name = "aten::scatter_add.out",
       .infer = infer_scatter,
       .run = run_scatter<true>,
       .guards = by_source + same_dim_order({"self", "src", "out"}) + default_dim_order({"index"}),
       .assumes = {as_if_contiguous({"self", "src", "out"})}},
  };
}

}  // namespace dimscope
