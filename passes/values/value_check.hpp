#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/finding.hpp"
#include "model/target.hpp"
#include "passes/checks/compile.hpp"
#include "passes/values/interpreter.hpp"
#include "runtime/inputs.hpp"

namespace dimscope {

/// A run of the compile's program that has been made already.
struct KnownRun {
  OptionalArrays inputs;
  std::vector<Array> references;  ///< Empty unless it was the first call, and gave every output.
};

struct ValueReport {
  std::vector<Finding> findings;
  /// The user's pass after which an operator rejects its arguments for good, as when an index is out of range.
  std::optional<std::size_t> breaking_link;
  std::vector<Array> results;  ///< The last graph's, for a compile with no program.
};

/// Searches a compile for passes that change the model's results: on the example inputs, then on the run's own, and
/// last on made-up ones, which give only warnings.
ValueReport check_values(const TracedCompile& compile, const Target& target, const KnownRun& run,
                         const std::function<bool()>& may_go_on);

/// The inputs that the model was exported with, if the trace holds all of them.
std::optional<Inputs> example_inputs(const Trace& trace, std::size_t lane);

}  // namespace dimscope
