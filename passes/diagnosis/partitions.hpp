#pragma once

#include <map>
#include <set>
#include <vector>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/bisection.hpp"
#include "passes/diagnosis/detect/traced_compile.hpp"

namespace dimscope {

/// What each delegate call of a graph was given.
using DelegateInputs = std::map<NodeId, OptionalArrays>;

struct PartitionReport {
  std::vector<Finding> findings;
  std::set<StepId> compared_steps;
  /// By delegate call: the pass after which an operator of its partition rejects its arguments for good.
  std::map<NodeId, StepId> breaking_steps;
  bool has_compared_every_blob = true;  ///< Node by node.
};

/// Looks inside the backends, running each partition's graphs and its blob on what its delegate call is given.
/// `is_program_right` says that the whole program was seen to compute what its last graph does.
PartitionReport check_partitions(const TracedCompile& compile, const DelegateInputs& calls,
                                 const EvaluationHooks& hooks, bool is_program_right);

}  // namespace dimscope
