#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/tensor/dim_order.hpp"
#include "model/tensor/dtype.hpp"

namespace dimscope {

/// A FakeTensor: what `meta["val"]` says of a tensor.
struct TensorVal {
  DType dtype = DType::float32;
  Dims sizes;    ///< Of the example input where they are symbolic.
  Dims strides;  ///< Likewise.
  std::int64_t storage_offset = 0;
  DimOrder dim_order;  ///< Derived from the strides by make_val, as the compiler would.
  /// Empty if static; otherwise one entry a dim: its expression, or "" where that dim is static.
  std::vector<std::string> symbolic_sizes;

  bool operator==(const TensorVal&) const = default;
};

TensorVal make_val(DType dtype, Dims sizes, Dims strides, Release release);

enum class Dynamism : std::uint8_t { fixed, bounded, unbounded };

/// A place in a planned arena. Arenas count from 1.
struct Allocation {
  std::uint32_t arena = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const Allocation&) const = default;
};

/// An inclusive range of node or instruction indices.
struct Lifetime {
  std::int64_t first = 0;
  std::int64_t last = 0;

  bool operator==(const Lifetime&) const = default;
};

/// What `meta["spec"]`, and so the .pte, says of a tensor.
struct TensorSpec {
  DType dtype = DType::float32;
  Dims sizes;  ///< Upper bounds, once dynamic sizes are evaluated.
  DimOrder dim_order;
  Dynamism dynamism = Dynamism::fixed;
  bool is_const = false;
  std::optional<Allocation> allocation;
  std::optional<Lifetime> lifetime;

  bool operator==(const TensorSpec&) const = default;
};

std::uint64_t byte_count(DType dtype, DimsView sizes);

/// A node's val or spec: absent, one result, or a tuple. A result that is no tensor is an empty optional.
template <class Tensor>
struct Meta {
  std::vector<std::optional<Tensor>> items;
  bool present = false;
  bool is_tuple = false;
  std::string scalar;  ///< A lone result that is no tensor, as text: "s0*2", "3", "None".

  static Meta of(Tensor tensor) { return {.items = {std::move(tensor)}, .present = true}; }

  /// The tensor at `index`, if there is one.
  [[nodiscard]] const Tensor* at(std::size_t index) const {
    return index < items.size() && items[index] ? &*items[index] : nullptr;
  }
  /// The tensor, if this is exactly one.
  [[nodiscard]] const Tensor* tensor() const { return is_tuple ? nullptr : at(0); }

  bool operator==(const Meta&) const = default;
};

using Val = Meta<TensorVal>;
using Spec = Meta<TensorSpec>;

}  // namespace dimscope
