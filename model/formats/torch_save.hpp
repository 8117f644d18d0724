#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/tensor/array.hpp"

namespace dimscope {

/// A tensor or number found in a `torch.save` archive.
struct SavedValue {
  std::string key;             ///< Its key in the innermost dictionary, if it lies in one.
  std::optional<Array> array;  ///< Absent for any other object. A number has rank 0.
};

/// The leaves of the tuples, lists and dictionaries that `torch.save` wrote, in order. The pickle is read as data:
/// nothing that it names is looked up or called.
std::vector<SavedValue> read_torch_save(const Bytes& archive);

/// A strided tensor over `storage`, laid out in the order of its strides. A dense one shares the bytes.
Array array_from_storage(DType dtype, const Dims& sizes, const Dims& strides, std::int64_t offset,
                         const Bytes& storage);

}  // namespace dimscope
