#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/target.hpp"
#include "model/document.hpp"
#include "model/finding.hpp"
#include "model/formats/saved_inputs.hpp"
#include "model/tensor/array.hpp"
#include "passes/accuracy/accuracy.hpp"
#include "runtime/inputs.hpp"
#include "runtime/interpreter/fault.hpp"

// The one entry to analysis, for a bare program, a trace or a file of graphs alike. Findings come sorted, each with its
// cause. A method that the document lacks is an Error.

namespace dimscope {

/// Told how far long work has come, from 0 to 1. Returning false cancels it, and the verdict is then `unknown`.
using ProgressCallback = std::function<bool(double done, std::string_view activity)>;

/// The methods that a diagnosis is of.
struct MethodChoice {
  /// The one method of that name, or with no name all of them.
  MethodChoice(std::string only = {}) : first(std::move(only)), has_others(first.empty()) {}
  static MethodChoice all_from(std::string first);

  std::string first;  ///< It gets the given inputs. Empty for "forward", else the document's first.
  bool has_others;
};

/// Every finding that needs no run. Reads no weights but those of a trace that are not contiguous.
Diagnosis check_document(const Document& document, const MethodChoice& methods, const Target& target);

struct RunRequest {
  /// The inputs of each successive call. With none, there is one call: on the file's own inputs, else on invented ones.
  std::vector<Inputs> calls;
  bool past_refusals = false;  ///< Go on with the reference values where the real runtime stops.
  ProgressCallback progress;
  AccuracyRequest accuracy;  ///< Its batches and its ranking are for the first method.
};

struct RunOutcome {
  Diagnosis diagnosis;
  std::vector<Array> outputs;     ///< Of the faithful run's last call. Empty if it was refused.
  std::vector<Array> references;  ///< Of the reference run's last call; with no program, of the last graph.
  AccuracyPtr accuracy;           ///< Null unless the model is quantized, and we could judge it.
};

/// Checks, runs the program both ways, and holds the trace's snapshots against PyTorch's results. The outputs are the
/// first method's.
RunOutcome run_document(const Document& document, const MethodChoice& methods, const Target& target,
                        const RunRequest& request = {});

/// The inputs that a trace says the method was exported with.
std::optional<Inputs> stored_example(const Document& document, const Method& method);

/// What `run_document` runs a method on when it is given no inputs. May run it, to see that made-up ones are usable.
Inputs own_inputs(const Document& document, std::string_view method, const Target& target);

/// What a file of inputs for the method must hold.
WantedInputs wanted_inputs(const Document& document, std::string_view method);

/// The inputs as the method's graphs take them.
OptionalArrays arguments_for(const Document& document, std::string_view method, const Inputs& inputs);

/// A file of inputs for the method, or each in a folder. They are read whenever they are needed.
std::vector<Batch> batches_at(const Document& document, std::string_view method, const std::filesystem::path& path);

/// The ranking that `run_document` can give, with no diagnosis. Absent if nothing is quantized.
std::optional<Accuracy> rank_accuracy(const Document& document, std::string_view method, const Target& target,
                                      std::vector<Batch> batches, const ProgressCallback& progress);

FloatTrial try_in_float(const Document& document, std::string_view method, std::vector<Batch> batches,
                        const std::set<std::string>& modules, const ProgressCallback& progress);

/// A Run of one method that the caller steps itself.
struct SteppedRun {
  std::string method;
  Inputs inputs;
  InputKind input_kind = InputKind::stored;
  Prediction prediction;
};

/// Gives the findings so far their causes, and adds the passes' own findings. Evaluates no snapshot, so it is as quick
/// as `check_document`.
Diagnosis explain_run(const Document& document, const Target& target, const SteppedRun& run);

/// The same for a Run that has ended, with a run of every other method: what `run_document` gives.
Diagnosis explain_finished_run(const Document& document, const Target& target, const SteppedRun& run,
                               const ProgressCallback& progress = {});

}  // namespace dimscope
