#pragma once

#include <vector>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/audit.hpp"

// What passes did to the vals, specs and layouts of nodes.

namespace dimscope {

/// A call that no retrace accepts counts as a stale val.
FindingKind kind_of(FlawKind kind);

/// As the link that opened the flaw left it.
const Node& node_of(const Audit& audit, const Flaw& flaw);

/// The flaws of the same kind that the same link left, this one included.
std::vector<const Flaw*> siblings_of(const Audit& audit, const Flaw& flaw);

/// One for each pass and kind of flaw, but for those that every compile has.
std::vector<const Flaw*> notable_flaws(const Audit& audit);

struct LayoutChange {
  const Node* node;
  DimOrder from;
};

/// The nodes whose users see another dim order than they did, in the order of those users.
std::vector<LayoutChange> layout_changes(const Audit& audit, LinkId link);

}  // namespace dimscope
