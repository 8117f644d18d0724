#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/graph/graph.hpp"
#include "passes/snapshots/evaluator.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {

/// By the graph's narrowest float, and by whether it quantizes.
Tolerance tolerance_for(const Graph& graph);

/// The operators and weights that show the graph to be quantized, its subgraphs' included.
std::size_t count_quantized(const Graph& graph);

/// Whether `after` quantizes in more or fewer places than `before`, and so differs on purpose. Folding is neither.
bool rounds_elsewhere(const Graph& before, const Graph& after);

/// One result on which two evaluations differ.
struct Disagreement {
  std::string name;                     ///< "output 0", "buffer cache".
  std::optional<std::size_t> from_end;  ///< For an output: 0 for the last.
  std::optional<Tensor> actual;         ///< Absent if the result is gone.
  Tensor expected;
};

/// The first output that has another dtype.
std::optional<Disagreement> first_retyped(const Evaluation& actual, const Evaluation& expected, std::size_t outputs);

/// Pairs outputs from the end, because mutations come first and their number changes from stage to stage.
std::optional<Disagreement> first_disagreement(const Evaluation& actual, const Evaluation& expected,
                                               std::size_t outputs, const Tolerance& tolerance);

}  // namespace dimscope
