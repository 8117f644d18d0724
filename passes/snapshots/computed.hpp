#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "model/base/error.hpp"
#include "model/graph/graph.hpp"
#include "passes/snapshots/storage_view.hpp"

namespace dimscope {

/// What a node of a snapshot gives when it is run. A get_attr node may give a graph.
struct Computed {
  using Tuple = std::vector<Computed>;
  std::variant<std::monostate, Scalar, StorageView, Tuple, const Graph*> value;

  template <class T>
  [[nodiscard]] const T* get() const {
    return std::get_if<T>(&value);
  }
  template <class T>
  [[nodiscard]] const T& as() const {
    if (get<T>() == nullptr) fail("an argument is not of the kind that the operator takes");
    return *get<T>();
  }
  /// A number has rank 0.
  [[nodiscard]] std::optional<Tensor> tensor() const {
    if (const auto* number = get<Scalar>()) return scalar_tensor(number->dtype(), *number);
    return get<StorageView>() == nullptr ? std::nullopt : std::optional(get<StorageView>()->tensor());
  }
};

using ComputedList = Computed::Tuple;

}  // namespace dimscope
