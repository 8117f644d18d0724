// The copying forms of PyTorch's views. Each is the view itself, which the interpreter copies.

#include <algorithm>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/view_geometry.hpp"
#include "runtime/tensor/relabelling.hpp"

namespace dimscope {
namespace {

template <geometry::Rule rule>
Tensor view_by(const Call& call) {
  return geometry::view_of(call.tensor("self"), rule, call);
}

Tensor view_t(const Call& call) {
  const Tensor& self = call.tensor("self");
  require(self.rank() <= 2, "self has rank {}, and t takes at most 2", self.rank());
  return self.transposed(0, -1);
}

Tensor view_flip(const Call& call) {
  Tensor view = call.tensor("self");
  for (const std::int64_t dim : distinct_dims(call.ints("dims"), view.rank())) {
    view = view.sliced(dim, view.sizes[dim] - 1, view.sizes[dim], -1);
  }
  return view;
}

Shapes infer_reshape(const Call& call) {
  const Tensor& self = call.tensor("self");
  return {{self.dtype, resolve_view_sizes(call.ints("size"), self.numel())}};
}

Tensor view_reshape(const Call& call) { return call.tensor("self").reshaped(infer_reshape(call)[0].sizes); }

Shapes infer_as_strided(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Dims sizes = checked_sizes(call.ints("size"));
  const Dims& strides = call.ints("stride");
  require(sizes.size() == strides.size(), "there are {} sizes and {} strides", sizes.size(), strides.size());
  std::int64_t last = checked_size(call.integer_or("storage_offset", 0));
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    last += checked_product(std::max<std::int64_t>(sizes[dim] - 1, 0), strides[dim]);
  }
  require(element_count(sizes) == 0 || last < self.numel(), "the view reaches element {} of {}", last, self.numel());
  return {{self.dtype, sizes}};
}

/// The strides address self's storage, which alone among all operators makes its label part of the meaning.
Tensor view_as_strided(const Call& call) {
  const Tensor& self = call.tensor("self");
  return laid_out(self, self.dim_order)
      .strided(call.ints("size"), call.ints("stride"), call.integer_or("storage_offset", 0));
}

Tensor view_as_real(const Call& call) {
  require(is_complex(call.tensor("self").dtype), "self is not complex");
  return as_real(call.tensor("self"));
}

template <Tensor (*view)(const Call&)>
Kernel view_copy(std::string name, std::vector<Guard> guards, std::vector<Assumption> assumes = {}) {
  return {.name = std::move(name),
          .infer = like_view<view>,
          .view = view,
          .guards = std::move(guards),
          .assumes = std::move(assumes)};
}

std::vector<Guard> narrow_guards() {
  const auto starts_from_front = [](const Call& call) {
    return call.integer("start") >= 0 || call.integer("length") == 0;
  };
  const auto dim_from_front = [](const Call& call) { return call.integer("dim") >= 0; };
  return {same_dtype({"self", "out"}), guard("dim is not negative", dim_from_front).aborting().until({1, 5}),
          guard("start is not negative", starts_from_front)};
}

}  // namespace

Kernels view_kernels() {
  const Guard one_dtype = same_dtype({"self", "out"});
  const std::vector<Guard> one_layout{one_dtype, same_dim_order({"self", "out"})};
  const std::vector<Guard> default_only = default_order_copy_guards();
  const Assumption ignores_strides = as_if_contiguous({"self", "out"});
  const Assumption moves_slabs = slabs_as_if_contiguous({"self", "out"});
  const Guard is_explicit = guard("implicit is false", [](const Call& call) { return !call.boolean("implicit"); });
  return {
      view_copy<view_by<geometry::permute>>("aten::permute_copy.out", one_layout, {ignores_strides}),
      view_copy<view_by<geometry::transpose>>("aten::transpose_copy.int_out", one_layout, {as_if_contiguous({"out"})}),
      view_copy<view_t>("aten::t_copy.out", default_only),
      view_copy<view_by<geometry::slice>>("aten::slice_copy.Tensor_out", one_layout, {moves_slabs}),
      view_copy<view_by<geometry::select>>("aten::select_copy.int_out", one_layout, {ignores_strides}),
      view_copy<view_by<geometry::narrow>>("aten::narrow_copy.out", narrow_guards(), {moves_slabs}),
      view_copy<view_flip>("aten::flip.out", one_layout + dtype_in({"self"}, dtypes::realhbbf16), {moves_slabs}),
      view_copy<view_by<geometry::unsqueeze>>("aten::unsqueeze_copy.out", {one_dtype}, {ignores_strides}),
      view_copy<view_by<geometry::squeeze>>("aten::squeeze_copy.dim_out", default_only),
      view_copy<view_by<geometry::squeeze>>("aten::squeeze_copy.dims_out", default_only),
      view_copy<view_by<geometry::expand>>("aten::expand_copy.out", default_only + is_explicit),
      view_copy<view_by<geometry::diagonal>>("aten::diagonal_copy.out", default_only),
      view_copy<view_by<geometry::unfold>>(
          "aten::unfold_copy.out",
          {default_dim_order({"self", "out"}).since({1, 5}), dtype_in({"self", "out"}, dtypes::realhbbf16)},
          {ignores_strides.until({1, 4})}),
      view_copy<view_as_real>("aten::view_as_real_copy.out",
                              {same_dim_order({"self", "out"}), dtype_in({"out"}, dtypes::floath)}, {ignores_strides}),
      {.name = "aten::view_copy.out", .infer = infer_reshape, .view = view_reshape, .guards = default_only},
      {.name = "aten::as_strided_copy.out", .infer = infer_as_strided, .view = view_as_strided, .guards = default_only},
  };
}

}  // namespace dimscope
