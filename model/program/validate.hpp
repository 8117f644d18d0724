#pragma once

#include "model/program/program.hpp"
#include "model/tensor/dim_order.hpp"

namespace dimscope {

/// Fails unless the sizes are valid and the dim order is a permutation of their dims.
void validate_layout(DimsView sizes, DimsView dim_order);

/// Fails unless the sizes are valid and each has a stride that is neither negative nor absurd.
void validate_strides(DimsView sizes, DimsView strides);

/// Fails, naming the value or instruction, unless every index, list item and arena offset is in range.
/// Code that reads a Method relies on that.
void validate_method(const Method& method);

}  // namespace dimscope
