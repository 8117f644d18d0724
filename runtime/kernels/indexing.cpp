// Advanced indexing: x[None, rows, columns], to read or to write.

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/operands.hpp"
#include "runtime/kernels/selection.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

bool is_mask(const Tensor& index) { return index.dtype == DType::boolean || index.dtype == DType::uint8; }

/// An entry for each dim of self: its integer indices, or none where the dim is kept whole.
OptionalTensors indices_by_dim(const Call& call) {
  const Tensor& self = call.tensor("self");
  OptionalTensors by_dim;
  for (const std::optional<Tensor>& index : call.optional_tensors("indices")) {
    if (!index || index->dtype == DType::int64 || index->dtype == DType::int32) {
      by_dim.push_back(index);
      continue;
    }
    require(is_mask(*index), "an index cannot have dtype {}", name_of(index->dtype));
    require(index->rank() > 0, "a mask cannot have rank 0");
    const Tensor coordinates = nonzero_coordinates(*index);
    for (std::int64_t dim = 0; dim < index->rank(); ++dim) {
      const std::int64_t size = self.size(std::ssize(by_dim));
      require(index->sizes[dim] == size, "a mask has size {} where self has {}", index->sizes[dim], size);
      by_dim.emplace_back(coordinates.selected(1, dim));
    }
  }
  require(by_dim.size() <= self.sizes.size(), "{} dims are indexed, and self has {}", by_dim.size(), self.rank());
  by_dim.resize(self.sizes.size());
  return by_dim;
}

/// The indices broadcast together. Their dims take the place of the indexed dims if those are adjacent, and otherwise
/// come first.
class Indexing {
 public:
  explicit Indexing(const Call& call) : by_dim_(indices_by_dim(call)) {
    Dims indexed;
    for (std::int64_t dim = 0; dim < std::ssize(by_dim_); ++dim) {
      if (!by_dim_[dim]) continue;
      indexed.push_back(dim);
      index_sizes_ = broadcast_sizes(index_sizes_, by_dim_[dim]->sizes);
    }
    const bool are_adjacent = !indexed.empty() && indexed.back() - indexed.front() + 1 == std::ssize(indexed);
    dims_before_ = are_adjacent ? indexed.front() : 0;
    dims_after_ = std::ssize(by_dim_) - std::ssize(indexed) - dims_before_;
  }

  /// See Selection::base.
  [[nodiscard]] Tensor base_in(const Tensor& tensor) const {
    Dims sizes;
    Dims strides;
    for (std::size_t dim = 0; dim < by_dim_.size(); ++dim) {
      if (by_dim_[dim]) continue;
      sizes.push_back(tensor.sizes[dim]);
      strides.push_back(tensor.strides[dim]);
    }
    sizes.insert(sizes.begin() + dims_before_, index_sizes_.begin(), index_sizes_.end());
    strides.insert(strides.begin() + dims_before_, index_sizes_.size(), 0);
    return tensor.strided(checked_sizes(std::move(sizes)), std::move(strides));
  }

  Selection operator()(const Tensor& tensor) const {
    Tensor offsets = zeros_tensor(DType::int64, {});
    for (std::int64_t dim = 0; dim < std::ssize(by_dim_); ++dim) {
      if (!by_dim_[dim]) continue;
      offsets = add_offsets(offsets, offsets_along(tensor, dim, *by_dim_[dim], NegativeIndices::count_from_end));
    }
    return {base_in(tensor), with_trailing_dims(offsets, dims_after_)};
  }

 private:
  OptionalTensors by_dim_;
  Dims index_sizes_;
  std::int64_t dims_before_ = 0;
  std::int64_t dims_after_ = 0;
};

bool has_mask(const Call& call) {
  return std::ranges::any_of(call.optional_tensors("indices"),
                             [](const auto& index) { return index && is_mask(*index); });
}

Shapes infer_index(const Call& call) { return {shape_of(Indexing(call).base_in(call.tensor("self")))}; }

void run_index(const Call& call) { read_selection(Indexing(call)(call.tensor("self")), call.out()); }

Shapes infer_index_put(const Call& call) {
  // How many elements a mask picks is known only in the run, and does not change the result's sizes.
  if (!has_mask(call)) std::ignore = call.tensor("values").expanded(infer_index(call)[0].sizes);
  return like_self(call);
}

/// Where the only index is a vector of integers, its dim.
std::optional<std::int64_t> only_indexed_dim(const Call& call) {
  const OptionalTensors& indices = call.optional_tensors("indices");
  const auto is_given = [](const auto& index) { return index.has_value(); };
  if (std::ranges::count_if(indices, is_given) != 1) return std::nullopt;
  const auto index = std::ranges::find_if(indices, is_given);
  if (is_mask(**index) || (*index)->rank() != 1) return std::nullopt;
  return index - indices.begin();
}

void run_index_put(const Call& call) {
  copy_elements(call.tensor("self"), call.out());
  update_selection(call.out(), call.tensor("values"), call.boolean("accumulate"), Indexing(call));
}

constexpr Quirk refuses_negative_indices = quirk("refuses-negative-indices", "refuses an index below zero");

void run_index_put_in_place(const Call& call) {
  if (const auto dim = only_indexed_dim(call)) {
    const Values<std::int64_t> indices(*call.optional_tensors("indices")[*dim]);
    const bool has_negative = std::ranges::any_of(indices, [](std::int64_t index) { return index < 0; });
    require(!(has_negative && call.follows(refuses_negative_indices)), "an index is negative");
  }
  run_index_put(call);
}

/// Not broadcast, apart from leading dims of size 1 that it may lack.
bool values_fill_selection(const Call& call) {
  return call.tensor("values").numel() == element_count(infer_index(call)[0].sizes);
}

Assumption masks_as_if_contiguous() {
  return addressing("addresses a mask among the indices as if contiguous", [](Call& call) {
    call.for_each_tensor_of(call.position_of("indices"), [](Tensor& index, std::size_t, int) {
      if (is_mask(index)) index.strides = contiguous_strides(index.sizes);
    });
  });
}

std::vector<Guard> in_place_guards() {
  const auto has_rank_of_self = [](const Call& call) {
    return call.tensor("values").rank() == call.tensor("self").rank();
  };
  return {same_dtype({"self", "values"}),
          same_dim_order({"self", "values"}),
          default_dim_order({"self"}),
          guard("accumulate is false", [](const Call& call) { return !call.boolean("accumulate"); }).until({1, 5}),
          guard("the only index is a vector of integers",
                [](const Call& call) { return only_indexed_dim(call).has_value(); }),
          guard("values is not broadcast", values_fill_selection),
          guard("values has self's rank", has_rank_of_self).until({1, 5})};
}

}  // namespace

Kernels indexing_kernels() {
  const Guard real_types = dtype_in({"self"}, dtypes::realhbbf16);
  const auto takes_general_path = [](const Call& call) { return !only_indexed_dim(call); };
  return {
      {.name = "aten::index.Tensor_out",
       .infer = infer_index,
       .run = run_index,
       .guards = default_order_copy_guards() + real_types.when("the index is not one vector", takes_general_path),
       .assumes = {masks_as_if_contiguous()}},
      {.name = "aten::index_put.out",
       .infer = infer_index_put,
       .run = run_index_put,
       .guards = default_order_copy_guards() + same_dtype({"self", "values"}) + real_types,
       .assumes = {masks_as_if_contiguous()}},
      {.name = "aten::index_put_",
       .infer = infer_index_put,
       .run = run_index_put_in_place,
       .guards = in_place_guards(),
       .quirks = {refuses_negative_indices.until({1, 5})}},
  };
}

}  // namespace dimscope
