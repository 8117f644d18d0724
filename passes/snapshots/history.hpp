#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "model/trace/trace.hpp"

namespace dimscope {

/// Retraces the whole graph, and makes the specs from the new vals.
inline constexpr std::string_view spec_prop_pass = "SpecPropPass";

// Both count within one History.
using LinkId = TypedIndex<Link>;
using SnapshotId = TypedIndex<Graph>;

constexpr SnapshotId start_of(LinkId link) { return SnapshotId(std::size_t{link}); }
constexpr SnapshotId end_of(LinkId link) { return start_of(link).next(); }
constexpr LinkId link_from(SnapshotId snapshot) { return LinkId(std::size_t{snapshot}); }
/// Not for the first snapshot.
constexpr LinkId link_into(SnapshotId snapshot) { return link_from(snapshot).previous(); }

/// The links that lead to a snapshot, the latest first.
constexpr auto links_back_from(SnapshotId snapshot) { return first_ids<LinkId>(snapshot) | std::views::reverse; }

/// One lane of a trace as a row of snapshots, with a link between each two.
class History {
 public:
  History(const Trace& trace, LaneId lane);

  [[nodiscard]] const Trace& trace() const { return *trace_; }
  [[nodiscard]] LaneId lane() const { return lane_; }
  [[nodiscard]] bool is_of_method() const { return trace_->lanes[lane_].kind == LaneKind::method; }
  [[nodiscard]] std::size_t link_count() const { return links_.size(); }
  [[nodiscard]] auto links() const { return first_ids<LinkId>(links_.size()); }
  [[nodiscard]] auto snapshots() const { return first_ids<SnapshotId>(flat_.size()); }
  [[nodiscard]] SnapshotId last_snapshot() const { return SnapshotId(links_.size()); }
  /// The lane's steps, less its stages. A partition's first is its backend's.
  [[nodiscard]] const std::vector<StepId>& passes() const { return passes_; }

  /// The graph as it was recorded.
  [[nodiscard]] const Graph& snapshot(SnapshotId at) const;
  /// The first snapshot that has any nodes.
  [[nodiscard]] const Graph& first_graph() const;

  // With the nodes of its branches and loop bodies among its own, so that checks see those too.
  [[nodiscard]] const Graph& flat(SnapshotId at) const { return *flat_[at]; }
  [[nodiscard]] const Graph& before(LinkId link) const { return flat(start_of(link)); }
  [[nodiscard]] const Graph& after(LinkId link) const { return flat(end_of(link)); }
  [[nodiscard]] const Graph& last_graph() const { return *flat_.back(); }

  [[nodiscard]] StepId step_id(LinkId link) const { return links_[link].step; }
  [[nodiscard]] const Step& step(LinkId link) const { return trace_->steps[step_id(link)]; }
  [[nodiscard]] bool is_idle(LinkId link) const { return &before(link) == &after(link); }
  /// Whether the link makes the graph, and does not change one.
  [[nodiscard]] bool is_start(LinkId link) const { return before(link).size() == 0; }
  [[nodiscard]] bool is_users(LinkId link) const;

  /// The last link before `at` in which the user's code made the node, or changed its operator or arguments.
  [[nodiscard]] std::optional<LinkId> users_last_edit(NodeId id, SnapshotId at) const;
  /// The node of an earlier snapshot that a node of the last one was, or was made from. Null if there is none.
  [[nodiscard]] const Node* ancestor(NodeId id, SnapshotId earlier) const;
  /// The user's last pass that ran once there were specs, and best one that is seen to change something. A pass can
  /// also make two nodes share one spec object, which no snapshot shows.
  [[nodiscard]] std::optional<LinkId> users_pass_over_specs() const;

 private:
  const Trace* trace_;
  LaneId lane_;
  std::vector<Link> links_;
  std::vector<GraphPtr> flat_;
  std::vector<StepId> passes_;
};

/// Whether the step is the user's own pass or edit, and not one of ExecuTorch's or torch's.
bool is_users(const Step& step);

/// Whether the step stands for the script between two passes, as when it calibrates.
inline bool is_scripts_own(const Step& step) { return step.kind == StepKind::outside && !step.parent && !step.changed; }

/// Whether `step` is `outer`, or a call made inside it.
bool is_within(const Trace& trace, StepId step, StepId outer);

/// Whether both apply one operator to the same arguments, whichever nodes they read.
bool same_operation(const Node& a, const Node& b);

}  // namespace dimscope
