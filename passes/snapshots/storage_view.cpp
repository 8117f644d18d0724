#include "passes/snapshots/storage_view.hpp"

#include <utility>

#include "passes/meta/strides.hpp"
#include "passes/meta/views.hpp"
#include "runtime/tensor/refusal.hpp"

namespace dimscope {

StorageView::StorageView(const Tensor& tensor) {
  const Tensor dense =
      is_non_overlapping_and_dense({tensor.dtype, tensor.sizes, tensor.strides}) ? tensor : contiguous(tensor);
  storage_ = std::make_shared<Storage>(dense.strided({dense.numel()}, {1}));
  val_ = {dense.dtype, dense.sizes, dense.strides};
}

Tensor StorageView::tensor() const {
  const std::int64_t offset = element_count(val_.sizes) == 0 ? 0 : val_.storage_offset;
  Tensor view = storage_->elements.strided(val_.sizes, val_.strides, offset);
  view.dim_order = contiguous_order(val_.sizes.size());
  return view;
}

StorageView StorageView::viewed_as(TensorVal val) const {
  require(storage_extent(val) <= storage_->elements.numel(), "the view leaves its storage");
  StorageView view = *this;
  view.val_ = std::move(val);
  return view;
}

StorageView StorageView::detached() const {
  StorageView view = *this;
  view.storage_ = std::make_shared<Storage>(storage_->elements);
  return view;
}

void StorageView::write(const Tensor& values) const {
  require(broadcast_sizes(values.sizes, val_.sizes) == val_.sizes,
          "the result does not fit the operand that it overwrites");
  const Tensor copy = empty_tensor(val_.dtype, storage_->elements.sizes);
  copy_elements(storage_->elements, copy);
  *storage_ = {.elements = copy, .was_written = true};
  copy_elements(values, tensor());
}

}  // namespace dimscope
