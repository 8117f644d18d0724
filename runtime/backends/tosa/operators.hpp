#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/graphs/graph_operators.hpp"

// The operators of TOSA 1.0's integer and float profiles, with 16-bit integers. int48 is held as int64. They take their
// arguments as the nodes of Arm's dialect name them, and refuse what the specification calls an error.

namespace dimscope::tosa {

struct NamedOperator {
  std::string_view name;  ///< "ADD".
  GraphOperator body;
};

std::vector<NamedOperator> elementwise_operators();
std::vector<NamedOperator> movement_operators();
std::vector<NamedOperator> scaling_operators();
std::vector<NamedOperator> window_operators();

/// By a node's target: "tosa::ADD".
GraphOperator find_operator(std::string_view target);

/// One of ATen's operators, with PyTorch's meaning.
Tensor aten(std::string_view name, std::vector<Arg> args);

/// A shape or a list of scales' parts, given as a list or as a tensor.
Dims integers_of(const Call& call, ArgKey key);
/// A zero point or a shift, given as a number or as a tensor of one element. 0 if it is absent.
Scalar number_of(const Call& call, ArgKey key);

/// Each element of `values` clipped to the range of an integer dtype, and converted to it.
Tensor saturated(const Tensor& values, DType dtype);

/// The specification's apply_scale: `value × multiplier / 2^shift`, with halves rounded up.
std::int64_t apply_scale(std::int64_t value, std::int64_t multiplier, std::int64_t shift, bool rounds_twice = false);

}  // namespace dimscope::tosa
