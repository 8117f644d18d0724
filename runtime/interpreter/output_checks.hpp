#pragma once

#include <vector>

#include "runtime/interpreter/machine.hpp"

// What only a finished run can be asked.

namespace dimscope {

/// If an output holds a NaN or an infinity, runs the call again from `start` to find where the first one appears.
/// Looking only then keeps a healthy run from reading every result twice, and an attention mask from raising an alarm.
void trace_non_finite(const Machine& start, const std::vector<DatumPtr>& outputs, FaultLog& log);

/// Where a wrong value has sent the real runtime down another branch than PyTorch, runs the call again from `start`
/// down PyTorch's, and gives the outputs their true reference values.
void follow_reference_branches(const Machine& start, std::vector<DatumPtr>& outputs);

/// Compares the faithful outputs with those that a .bpte holds.
void compare_with_expected(const std::vector<DatumPtr>& outputs, const std::vector<Array>& expected, FaultLog& log);

}  // namespace dimscope
