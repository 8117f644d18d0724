#pragma once

#include <vector>

#include "runtime/interpreter/machine.hpp"

// What only a finished run can be asked.

namespace dimscope {

/// If an output holds a NaN or an infinity, runs the call again from `start` to find where the first one appears.
/// Looking only then keeps a healthy run from reading every result twice, and an attention mask from raising an alarm.
void trace_non_finite(const Machine& start, const std::vector<DatumPtr>& outputs, FaultLog& log);

/// Compares the faithful outputs with those that a .bpte holds.
void compare_with_expected(const std::vector<DatumPtr>& outputs, const std::vector<Array>& expected, FaultLog& log);

}  // namespace dimscope
