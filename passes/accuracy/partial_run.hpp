#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/base/error.hpp"
#include "passes/snapshots/evaluator.hpp"

// Runs many forms of one graph, each for the cost of what is new in it.

namespace dimscope {

/// Why a model's accuracy cannot be judged.
class CannotJudge : public Error {
 public:
  using Error::Error;
};

using Nodes = std::vector<NodePtr>;

/// Some of the tensors that one form of a graph gave. What does not fit its room is computed again when needed.
class KeptRun {
 public:
  KeptRun(Nodes nodes, std::uint64_t room) : nodes_(std::move(nodes)), room_(room) {}

  void keep(const Node& node, const Tensor& tensor);
  /// Of a tensor that is in memory anyway.
  void pin(NodeId id, const Tensor& tensor) { tensors_[id] = tensor; }

  [[nodiscard]] const Nodes& nodes() const { return nodes_; }
  [[nodiscard]] const Tensor* find(NodeId id) const;

 private:
  Nodes nodes_;
  std::uint64_t room_;
  std::unordered_map<NodeId, Tensor> tensors_;
};

/// A graph in which nothing mutates, and its inputs.
struct GraphCall {
  const Nodes& nodes;
  const Subgraphs& subgraphs;
  const Trace& trace;
  const OptionalArrays& inputs;
};

/// Computes the `wanted` arguments and no more than they need. Takes a node's tensor from an earlier run if that had
/// the same node in the same place, as for all that the node depends on. Throws CannotJudge.
std::vector<std::optional<Tensor>> compute_part(const GraphCall& call, const Argument::List& wanted,
                                                std::span<const KeptRun* const> earlier, EvaluationHooks hooks = {});

}  // namespace dimscope
