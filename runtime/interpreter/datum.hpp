#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "model/program/dataflow.hpp"
#include "runtime/contract/probe.hpp"
#include "runtime/interpreter/fault_log.hpp"
#include "runtime/tensor/tensor.hpp"

namespace dimscope {

/// What one write left, in both runs. Immutable once stored.
struct Datum {
  /// Stands for its elements laid out in its `dim_order`, whatever its strides: so a copy can be put off for good.
  Tensor faithful;
  /// Absent while the two runs agree and share their work. Without data if the reference run has no value.
  std::optional<Tensor> other_reference;
  Taint taint = Taint::none;
  ValueIndex value = no_value;
  std::int32_t writer = before_first_instruction;
  /// If the order is not contiguous, the first tensor upstream of which that holds. Faults that share it are one.
  ValueIndex layout_origin = no_value;
  bool is_weight = false;  ///< A constant, or a view of one.

  /// Without data: set if a view has misplaced the values, and nothing else is wrong with them.
  std::shared_ptr<const Misplacement> misplacement;

  [[nodiscard]] const Tensor& reference() const { return other_reference ? *other_reference : faithful; }
};

using DatumPtr = std::shared_ptr<const Datum>;

/// How sure we are of a number or of a tensor's sizes. Worse compares greater.
enum class Certainty : std::uint8_t {
  exact,
  at_bound,  ///< In the static check: as it would be if every dynamic size were at its bound.
  unknown,
};

struct Number {
  Scalar faithful;
  Scalar reference;
  Certainty certainty = Certainty::exact;
  Taint taint = Taint::none;
};

}  // namespace dimscope
