#pragma once

#include <cstdint>
#include <vector>

#include "model/program/program.hpp"

namespace dimscope {

/// Stands for an instruction index where the caller or the loader is the writer.
inline constexpr std::int32_t before_first_instruction = -1;

/// A write that moves no bytes, but makes a value another name for a tensor: a move, et_view, an in-place result.
struct Alias {
  ValueIndex name = no_value;
  ValueIndex of = no_value;
};

/// The values that one instruction touches: tensors and scalars, with lists opened. An in-place operand is in both.
struct Access {
  std::vector<ValueIndex> reads;
  std::vector<ValueIndex> writes;
  std::optional<Alias> alias;  ///< Its name is among the writes.
};

struct ValueFlow {
  /// The first instruction that writes the value.
  std::int32_t writer = before_first_instruction;
  /// For a static view, which leaves no instruction, the value whose bytes it relabels. Never itself a static view.
  ValueIndex view_of = no_value;
  /// From the first write to the last read, its views' and aliases' reads included; outputs and state last to the
  /// instruction count. Absent if nothing touches the value.
  std::optional<Lifetime> lifetime;
  /// A planned tensor that is read before anything writes it, or has an initial value: a mutable buffer.
  bool is_state = false;
};

/// Which write each read sees, worked out from the instructions and the memory plan alone.
struct Dataflow {
  std::vector<Access> access;     ///< One for each instruction.
  std::vector<ValueFlow> values;  ///< One for each value.

  /// The base of a static view; otherwise the value itself.
  [[nodiscard]] ValueIndex base_of(ValueIndex value) const {
    return values[value].view_of == no_value ? value : values[value].view_of;
  }
};

Dataflow analyse_dataflow(const Method& method);

}  // namespace dimscope
