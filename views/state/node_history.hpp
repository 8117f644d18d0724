#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "model/base/target.hpp"
#include "model/diff/diff.hpp"
#include "views/facts/subject.hpp"

namespace dimscope {

/// What one pass did to a node.
struct HistoryEntry {
  StepId step_id;
  ChangeKind kind = ChangeKind::changed;
  NodePtr node;  ///< As the pass left it, or as it last was.
  std::vector<FieldChange> fields;
};

/// Every pass that touched the node or what it came from, in order. Incomplete if stopped.
std::vector<HistoryEntry> history_of(const Subject& subject, NodeRef node, const std::stop_token& stop = {});

/// One thing that the target's kernel does beyond computing its result.
struct ContractLine {
  const char* verb;  ///< "checks", "assumes" or "differs".
  std::string text;
};

/// Absent for an operator that we have no kernel for.
std::optional<std::vector<ContractLine>> contract_of(std::string_view op, const Target& target);

}  // namespace dimscope
