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
struct Flaw {
  FlawKind kind = FlawKind::missing_val;
  NodeId node{};
  std::string detail;
  LinkId opened;
  std::optional<LinkId> closed;

  [[nodiscard]] bool is_open_in(SnapshotId at) const {
    return end_of(opened) <= at && (!closed || at < end_of(*closed));
  }
};

/// What a retrace of one snapshot would give, where that is not what the snapshot says.
struct Retrace {
  std::unordered_map<NodeId, Node> changed;
  std::optional<NodeId> rejected;  ///< The first node at which it would raise.
  std::string reason;
};

/// A lane's history, with every node checked after every pass.
class Audit : public History {
 public:
  Audit(const Trace& trace, LaneId lane);

  /// By the link that opened them, then in graph order.
  [[nodiscard]] const std::vector<Flaw>& flaws() const { return flaws_; }
  [[nodiscard]] const Flaw* open_flaw(NodeId node, SnapshotId at) const;

  /// One that the user's pass left, and that a node still had when the delegate call took it over.
  [[nodiscard]] const Flaw* delegated_flaw(const Node& delegate) const;

  [[nodiscard]] const Retrace& retrace(SnapshotId at) const;
  /// The node with the val that a retrace would give it. A change shows here in the pass that makes it, and not in the
  /// one that reveals it.
  [[nodiscard]] const Node* implied(NodeId id, SnapshotId at) const;

 private:
  std::vector<Flaw> flaws_;
  std::unordered_multimap<NodeId, std::size_t> flaws_of_node_;
  std::vector<std::ptrdiff_t> open_counts_;  ///< Of the flaws in each snapshot.
  mutable std::map<SnapshotId, Retrace> retraces_;
};

}  // namespace dimscope
