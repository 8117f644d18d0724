#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/graph/graph.hpp"
#include "model/tensor/array.hpp"

// What a trace holds of how its model was quantized.

namespace dimscope {

/// Both ends included. It starts out empty.
struct Interval {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();

  [[nodiscard]] bool empty() const { return lowest > highest; }
  [[nodiscard]] double width() const { return empty() ? 0 : highest - lowest; }
};

/// What a quantizer asked to have quantized round one operator.
struct Annotation {
  bool inputs = false;
  bool output = false;
  bool follows = false;  ///< Only because its input is quantized already, and with that scale.
};

/// What a model with observers had been through when it was converted.
struct Calibration {
  std::size_t calls = 0;
  std::vector<std::vector<std::optional<Array>>> batches;  ///< The inputs of the first calls.
  std::map<NodeId, Annotation> annotations;
  /// By observer, whose id its dequantize node takes over. Empty for one that saw nothing.
  std::map<NodeId, Interval> ranges;
};

/// How a quantizer is told to leave a module in float.
enum class Exclusion : std::uint8_t {
  unknown,
  filter,          ///< By set_filter_function.
  further_filter,  ///< The same, and it has a filter already.
  module_name,     ///< By set_module_name, which takes in the modules inside.
};

/// A weight that torchao's `quantize_` replaced.
struct FloatWeight {
  std::string module;  ///< Its path in the model that `quantize_` was given.
  Array values;
  std::vector<std::string> parts;  ///< The keys in Trace::constants of its codes, scales and zero points.
  SourceLine quantized_at;
  bool is_filtered = false;  ///< That call had a filter_fn.
};

}  // namespace dimscope
