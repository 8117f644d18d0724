#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes/snapshots/history.hpp"

namespace dimscope {

/// A lane's snapshots as its backends mean them, with all that they keep in meta keys said by operators.
class Meanings {
 public:
  explicit Meanings(const History& history);

  [[nodiscard]] const Graph& graph(SnapshotId at) const { return *meanings_[at].graph; }
  /// Why we cannot tell what the snapshot means. Its graph is then as recorded.
  [[nodiscard]] const std::optional<std::string>& obstacle(SnapshotId at) const { return meanings_[at].obstacle; }
  /// Whether the graphs at both ends have the same operators, arguments and weights.
  [[nodiscard]] bool is_kept_by(LinkId link) const;

 private:
  struct Meaning {
    const Graph* graph = nullptr;
    GraphPtr owned;
    std::optional<std::string> obstacle;
  };

  std::vector<Meaning> meanings_;
};

/// Whether one of the user's passes changes the lane's operators, arguments or weights.
bool users_pass_edits(const History& history);

}  // namespace dimscope
