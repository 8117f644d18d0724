#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/base/target.hpp"
#include "model/finding.hpp"
#include "passes/diagnosis/detect/traced_compile.hpp"
#include "passes/snapshots/evaluator.hpp"
#include "runtime/inputs.hpp"

namespace dimscope {

/// A run of the compile's program that has been made already.
struct KnownRun {
  OptionalArrays inputs;
  std::vector<Array> references;  ///< Empty unless it was the first call, and gave every output.
  bool is_given = false;          ///< The user chose the inputs, so a fault at other sizes is only a warning.
};

struct ValueReport {
  std::vector<Finding> findings;
  /// On the run's inputs: the pass after which an operator rejects its arguments for good.
  std::optional<LinkId> breaking_link;
  std::map<NodeId, StepId> breaking_steps;  ///< The same inside each delegate call.
  bool export_rejects_inputs = false;       ///< The run's. PyTorch would have refused them too.
  std::vector<Array> results;               ///< The last graph's, for a compile with no program.

  Yardstick yardstick = Yardstick::none;
  /// The links from the first up to the second lie between graphs that were run.
  std::pair<LinkId, LinkId> compared_links;
  std::set<StepId> compared_in_partitions;
  bool has_compared_program = false;
};

/// Searches a compile for passes that change the model's results: on the example inputs, on the run's own, on the
/// example at its least sizes, and last on made-up ones, which give only warnings.
ValueReport check_values(const TracedCompile& compile, const Target& target, const KnownRun& run,
                         const std::function<bool()>& may_go_on);

/// What the model gives for these inputs: PyTorch's results if they are the example, else the exported graph's.
struct ModelResults {
  Evaluation results;
  Yardstick yardstick = Yardstick::none;
  std::size_t output_count = 0;
};

/// Of the model as it was last quantized or exported. Has an obstacle if we cannot tell.
ModelResults model_results(const Audit& audit, const OptionalArrays& inputs);

/// One for each of the method's inputs, with none for a None or a string. With no method, the arrays as they are.
OptionalArrays as_arguments(const Method* method, const Inputs& inputs);

/// The inputs that the model was exported with, if the trace holds all of them.
std::optional<Inputs> example_inputs(const Trace& trace, LaneId lane, const Method& method);

}  // namespace dimscope
