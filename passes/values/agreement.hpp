#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/graph.hpp"
#include "passes/values/interpreter.hpp"

// Whether two computations give the same numbers. Unlike one kernel's results, whole graphs may round differently at
// every node, so errors are measured against the largest value of a tensor.

namespace dimscope {

/// A tensor's values, or an even spread of them. Two tensors of the same sizes are sampled at the same places.
struct Sample {
  Dims sizes;
  std::vector<double> values;
};

Sample sample_of(const Tensor& tensor, std::int64_t most = 2048);

/// Signal to noise in decibels: infinite if both are equal.
double sqnr(const Sample& actual, const Sample& expected);

/// What rounding explains in a graph.
struct Tolerance {
  double relative = 0;
  bool is_quantized = false;

  [[nodiscard]] bool accepts(const Sample& actual, const Sample& expected) const;
  /// A backend is free to compute in half precision, and in an order of its own.
  [[nodiscard]] Tolerance of_delegate() const;
};

/// By the graph's narrowest float, and by whether it quantizes.
Tolerance tolerance_for(const Graph& graph);

/// The operators and weights that show the graph to be quantized, its subgraphs' included.
std::size_t count_quantized(const Graph& graph);

/// One result on which two evaluations differ.
struct Disagreement {
  std::string name;                     ///< "output 0", "buffer cache".
  std::optional<std::size_t> from_end;  ///< For an output: 0 for the last.
  std::optional<Tensor> actual;         ///< Absent if the result is gone.
  Tensor expected;
};

/// Pairs outputs from the end, because mutations come first and their number changes from stage to stage.
std::optional<Disagreement> first_disagreement(const Evaluation& actual, const Evaluation& expected,
                                               std::size_t outputs, const Tolerance& tolerance);

/// The permutation of `expected` that `actual` is, if it is one other than the identity.
std::optional<Dims> permutation_between(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance);

/// "the right values in the wrong places: ...", or how many elements differ and by how much.
std::string describe_difference(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance);

}  // namespace dimscope
