#pragma once

#include <memory>

#include "model/tensor/tensor_meta.hpp"
#include "runtime/tensor/tensor.hpp"

namespace dimscope {

/// A tensor as PyTorch holds it: a view of a storage that others may share, and see writes to.
class StorageView {
 public:
  /// Over a storage of its own. Shares the tensor's bytes if they are dense: a write never touches those.
  explicit StorageView(const Tensor& tensor);

  [[nodiscard]] const TensorVal& val() const { return val_; }
  /// The elements as they are now. Later writes do not change the result.
  [[nodiscard]] Tensor tensor() const;
  [[nodiscard]] bool was_written() const { return storage_->was_written; }

  /// Another view of the same storage. Refuses one that leaves it.
  [[nodiscard]] StorageView viewed_as(TensorVal val) const;
  /// The same elements, but no longer tied to the other views.
  [[nodiscard]] StorageView detached() const;

  void write(const Tensor& values) const;

 private:
  struct Storage {
    Tensor elements;  ///< Of rank 1.
    bool was_written = false;
  };

  std::shared_ptr<Storage> storage_;
  TensorVal val_;
};

}  // namespace dimscope
