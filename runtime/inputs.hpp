#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/program/program.hpp"
#include "model/tensor/array.hpp"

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

/// The sizes of a call's tensor inputs, by their slots. One that is left out has its declared sizes.
using InputSizes = std::map<ValueIndex, Dims>;

InputSizes declared_sizes(const Method& method);
InputSizes sizes_of(const Method& method, const Inputs& inputs);

/// The inputs that an array can stand for: not a None or a string.
std::vector<ValueIndex> array_slots(const Method& method);
/// The slots that so many arguments go to: all of the method's inputs if there are as many, else `array_slots`.
std::vector<ValueIndex> slots_for(const Method& method, std::size_t arguments);

/// A file of raw bytes for input `index`, which has the method's dtype and sizes and lies in `order`, by default the
/// method's. Fails if the length does not fit.
Inputs::Item raw_input(const Method& method, std::size_t index, Bytes bytes, std::optional<DimOrder> order);

/// No one kind of value suits every model: a mask must not be all zero, a position must leave room in its cache, and a
/// root needs a positive number.
struct Recipe {
  enum class Floats : std::uint8_t {
    normal,
    positive,
    ramp,  ///< 0, 1, 2... in logical order, which makes a misplaced element easy to trace.
  };

  Floats floats = Floats::normal;
  int matrices = 1;  ///< Each element of an integer or boolean input of rank 2 or more.
  int vectors = 0;   ///< Of any other.
};

/// Seeded. Each number is as it was traced, and dynamic sizes are at their bounds.
Inputs invented_inputs(const Method& method, const Recipe& recipe = {});

/// All of a .bpte's test cases for this method.
std::vector<Inputs> bundled_inputs(const Program& program, const Method& method);

}  // namespace dimscope
