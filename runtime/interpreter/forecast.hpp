#pragma once

#include <vector>

#include "runtime/inputs.hpp"
#include "runtime/interpreter/loader.hpp"
#include "runtime/work/budget.hpp"

namespace dimscope {

/// What the sizes alone say of one call of a method.
struct Forecast {
  Cost cost;
  std::vector<double> operations;  ///< Of each instruction, each time that it runs.
  /// Whether the method loads, and each result fits its tensor.
  bool is_sound = true;

  /// For a method and given inputs of this many bytes.
  [[nodiscard]] Budget budget(std::uint64_t size) const {
    return is_sound ? Budget::for_sound_program(size) : Budget::for_unsound_program(size);
  }
};

Forecast forecast_of(const LoadedMethod& loaded, const InputSizes& sizes);

}  // namespace dimscope
