#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/array.hpp"
#include "model/program.hpp"

namespace dimscope {

/// The arguments of one call. A number is an array of rank 0.
struct Inputs {
  struct Item {
    Array array;
    /// False: these are logical values, which we lay out as the method wants them; float32 also serves for bfloat16.
    /// True: the caller hands the runtime exactly these bytes, which it takes to be in the method's own dim order.
    bool is_raw = false;
  };

  std::vector<Item> items;
  /// We made the values up, so a failure that depends on them is no fault of the program.
  bool are_invented = false;
  /// The results that the file itself expects, to compare with the faithful run's.
  std::vector<Array> expected_outputs;
};

Inputs logical_inputs(std::vector<Array> arrays);

/// Reads input0, input1... and ignores other arrays. Fails if there is a gap in the numbers.
Inputs named_inputs(const NamedArrays& arrays);

/// A file of raw bytes for input `index`, which has the method's dtype and sizes and lies in `order`, by default the
/// method's. Fails if the length does not fit.
Inputs::Item raw_input(const Method& method, std::size_t index, Bytes bytes, std::optional<DimOrder> order);

/// Seeded normal floats, zero integers, and each number as it was traced. Dynamic sizes are at their bounds.
Inputs random_inputs(const Method& method, std::uint64_t seed = 0);

/// Floats count 0, 1, 2... in logical order, which makes a misplaced element easy to trace. Integers are zero.
Inputs ramp_inputs(const Method& method);

/// One of a .bpte's test cases for this method, with its expected outputs; else `random_inputs`.
Inputs default_inputs(const Program& program, const Method& method);

/// All of a .bpte's test cases for this method.
std::vector<Inputs> bundled_inputs(const Program& program, const Method& method);

}  // namespace dimscope
