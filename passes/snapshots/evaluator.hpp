#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/trace/trace.hpp"
#include "runtime/tensor/tensor.hpp"

namespace dimscope {

/// One for each user input, or for each result. Absent for what is neither a tensor nor a number.
using OptionalArrays = std::vector<std::optional<Array>>;

struct Evaluation {
  std::vector<std::optional<Tensor>> outputs;  ///< All of the output node's. Mutations come first.
  std::map<std::string, Tensor> mutated;       ///< The new contents of buffers and inputs, by their names.
  /// What those hold if only the graph's own operators write to them, and no caller writes results back.
  std::map<std::string, Tensor> written;
  std::optional<std::string> obstacle;  ///< Why we could not run the graph.
  std::string unchecked;                ///< What the obstacle is, as Finding::unchecked names it.
  bool is_rejected = false;             ///< The obstacle is one that PyTorch would meet too.

  /// The obstacle is an operator of which only calls are recorded, and here it is given other values.
  struct Stray {
    std::string name;
    Tensor given;
    Tensor recorded;
  };
  std::optional<Stray> stray;
};

struct EvaluationHooks {
  /// Called with each node's tensor, or its first, as soon as it is computed.
  std::function<void(const Node&, const Tensor&)> on_result;
  /// May give a call's tensor, which is then not computed.
  std::function<const Tensor*(const Node&)> recall;
  /// May give the tensor that a call is to be taken to have computed.
  std::function<std::optional<Tensor>(const Node&, const Tensor&)> replace;
  /// Called with each delegate call and its arguments.
  std::function<void(const Node&, OptionalArrays)> on_delegate;
  /// Returning false stops the evaluation, as an obstacle.
  std::function<bool()> may_go_on;
};

/// Computes what PyTorch would for a snapshot of any dialect, on our reference kernels. Trusts no val and no spec.
/// A delegate is its original graph. What a backend keeps in meta keys must have been spelled out: see Meanings.
/// Never throws.
Evaluation evaluate_snapshot(const Graph& graph, const Trace& trace, const OptionalArrays& inputs,
                             const EvaluationHooks& hooks = {});

/// The graph in operators that we have kernels for, none of which mutates, for inputs of these sizes.
GraphPtr lowered_for(const Graph& graph, const Trace& trace, const OptionalArrays& inputs);

/// Leaves the results of a training graph, or of its program, as the model's own: the loss and the gradients.
void drop_appended_weights(Evaluation& evaluation, const Graph& graph);

}  // namespace dimscope
