#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/array.hpp"
#include "model/finding.hpp"
#include "model/program.hpp"
#include "model/target.hpp"

namespace dimscope {

/// A program made from a faulty one, or the reason why there is none.
struct Repair {
  std::string pte;                   ///< The file. Empty if we could not make one.
  NamedArrays inputs;                ///< For a reduced program: input0, input1... that show its fault.
  std::vector<std::string> remarks;  ///< What was changed, or why nothing was; a line each.
  /// Of the file, read back and run. If there is none, of the program that stood in the way.
  Diagnosis diagnosis;
};

/// Repairs layout faults and overlapping memory in the named method, or with no name in all. The result is verified:
/// the static check finds no error, and on seeded inputs its faithful run matches the original's reference run.
Repair fix_program(const Program& program, std::string_view method, const Target& target);

/// The smallest program that still shows the method's first fault.
Repair reduce_program(const Program& program, std::string_view method, const Target& target);

}  // namespace dimscope
