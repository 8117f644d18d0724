#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/base/target.hpp"
#include "model/document.hpp"
#include "model/finding.hpp"
#include "model/tensor/array.hpp"
#include "runtime/inputs.hpp"

namespace dimscope {

/// A program made from a faulty one, or the reason why there is none.
struct Repair {
  std::string pte;                   ///< The file. Empty if we could not make one.
  NamedArrays inputs;                ///< For a reduced program: input0, input1... that show its fault.
  std::vector<std::string> remarks;  ///< What was changed, or why nothing was; a line each.
  /// Of the file, read back and run. If there is none, of the program that stood in the way.
  Diagnosis diagnosis;
};

struct RepairRequest {
  std::string method;
  Target target;
  std::vector<Inputs> calls;    ///< For the default method. With none, the file's own inputs or made-up ones serve.
  bool keeps_bundle = false;    ///< A .bpte stays one.
  bool trusts_weights = false;  ///< Though a bare .pte's may be misordered. See `weight_in_doubt`.
};

/// Repairs layout faults and the memory plan in the named method, or with no name in all, and restores the weights that
/// a trace shows to be stored wrongly. The result is verified: no check finds an error, and its faithful run gives
/// PyTorch's results, or without a trace the original's reference results.
Repair fix_program(const Document& document, const RepairRequest& request);

/// Whether `fix_program` would leave nothing for a check to find. Runs nothing.
bool can_fix(const Document& document, const std::string& method, const Target& target);

/// The smallest program that still shows the method's first fault. With no name, the first method that has one.
Repair reduce_program(const Document& document, const RepairRequest& request);

/// Where the inputs of a reduced program go.
std::filesystem::path inputs_path(const std::filesystem::path& reduced);

}  // namespace dimscope
