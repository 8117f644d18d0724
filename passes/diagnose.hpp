#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/array.hpp"
#include "model/document.hpp"
#include "model/finding.hpp"
#include "model/target.hpp"
#include "runtime/inputs.hpp"

// The one entry to analysis, for a bare program, a trace or a file of graphs alike. An empty method name means
// "forward", else the first; a name that the document lacks is an Error. Findings come sorted, each with its cause.

namespace dimscope {

/// Told how far long work has come, from 0 to 1. Returning false cancels it, and the verdict is then `unknown`.
using ProgressCallback = std::function<bool(double done, std::string_view activity)>;

/// Every finding that needs no run. Reads no weights but those of a trace that are not contiguous.
Diagnosis check_document(const Document& document, std::string_view method, const Target& target);

struct RunRequest {
  /// The inputs of each successive call. With none, there is one call: on the file's own inputs, else on invented ones.
  std::vector<Inputs> calls;
  bool past_refusals = false;  ///< Go on with the reference values where the real runtime stops.
  ProgressCallback progress;
};

struct RunOutcome {
  Diagnosis diagnosis;
  std::vector<Array> outputs;     ///< Of the faithful run's last call. Empty if it was refused.
  std::vector<Array> references;  ///< Of the reference run's last call; with no program, of the last graph.
};

/// Checks, runs the program both ways, and holds the trace's snapshots against PyTorch's results.
RunOutcome run_document(const Document& document, std::string_view method, const Target& target,
                        const RunRequest& request = {});

/// What `run_document` runs a program on when it is given no inputs: a trace's example, else `default_inputs`.
Inputs own_inputs(const Document& document, std::string_view method);

/// For a Run that the caller steps itself: gives the findings so far their causes, and adds the passes' own findings.
/// Evaluates no snapshot, so it is as quick as `check_document`.
Diagnosis explain_run(const Document& document, std::string_view method, const Target& target, Diagnosis of_run);

/// The same for a Run that has ended, with the search for a pass that changed the numbers: what `run_document` gives.
Diagnosis explain_finished_run(const Document& document, std::string_view method, const Target& target,
                               Diagnosis of_run, const ProgressCallback& progress = {});

}  // namespace dimscope
