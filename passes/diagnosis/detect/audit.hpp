#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "passes/diagnosis/detect/flaws.hpp"
#include "passes/snapshots/history.hpp"

namespace dimscope {

/// One node's flaw, from the link that left it to the link that mended it or removed the node.
struct Defect {
  Flaw flaw = Flaw::missing_val;
  NodeId node{};
  std::string detail;
  std::size_t opened = 0;
  std::optional<std::size_t> closed;

  [[nodiscard]] bool is_open_in(std::size_t state) const { return opened < state && (!closed || *closed >= state); }
};

/// What a retrace of one state would give, where that is not what the state says.
struct Retrace {
  std::unordered_map<NodeId, Node> changed;
  std::optional<NodeId> rejected;  ///< The first node at which it would raise.
  std::string reason;
};

/// A lane's history, with every node checked after every pass.
class Audit : public History {
 public:
  Audit(const Trace& trace, std::size_t lane);

  /// By the link that opened them, then in graph order.
  [[nodiscard]] const std::vector<Defect>& defects() const { return defects_; }
  [[nodiscard]] const Defect* open_defect(NodeId node, std::size_t state) const;

  /// One that the user's pass left, and that a node still had when the delegate call took it over.
  [[nodiscard]] const Defect* delegated_defect(const Node& delegate) const;

  [[nodiscard]] const Retrace& retrace(std::size_t state) const;
  /// The node with the val that a retrace would give it. A change shows here in the pass that makes it, and not in the
  /// one that reveals it.
  [[nodiscard]] const Node* implied(NodeId id, std::size_t state) const;

 private:
  std::vector<Defect> defects_;
  std::unordered_multimap<NodeId, std::size_t> defects_of_node_;
  std::vector<std::ptrdiff_t> open_counts_;  ///< Of the defects in each state.
  mutable std::map<std::size_t, Retrace> retraces_;
};

}  // namespace dimscope
