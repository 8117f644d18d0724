#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/document.hpp"
#include "passes/diagnosis/detect/audit.hpp"

namespace dimscope {

/// One method of a compile that got as far as a program.
struct Emitted {
  const Program& program;
  const Method& method;
  const EmittedMethod& map;
};

/// What a trace holds of one compile of one method.
struct TracedCompile {
  Audit audit;
  std::optional<Emitted> emitted;
  std::vector<LaneId> partition_lanes;
  /// Those in which a pass of the user's ran. A backend's own passes leave vals stale on purpose.
  std::vector<Audit> partitions;

  /// What a delegate call of the last graph became. Null without a program.
  [[nodiscard]] const Delegate* delegate_of(NodeId call) const;
};

/// Each method that the script compiled or exported.
std::vector<std::string> methods_of(const Document& document);

/// Every compile of the method. The first is the one that the document stands for: its program's, else the last.
/// Fails if the document has no such method.
std::vector<TracedCompile> compiles_of(const Document& document, std::string_view method);

}  // namespace dimscope
