#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "model/trace/trace.hpp"

namespace dimscope {

/// Retraces the whole graph, and makes the specs from the new vals.
inline constexpr std::string_view spec_prop_pass = "SpecPropPass";

/// One lane of a trace as a row of states. Link `i` leads from state `i` to state `i + 1`.
class History {
 public:
  History(const Trace& trace, std::size_t lane);

  [[nodiscard]] const Trace& trace() const { return *trace_; }
  [[nodiscard]] std::size_t lane() const { return lane_; }
  [[nodiscard]] std::size_t link_count() const { return links_.size(); }
  [[nodiscard]] std::size_t last_state() const { return links_.size(); }

  /// The lane's first step, which for a partition is its backend's. The lane must have one.
  [[nodiscard]] std::size_t first_step() const { return passes_.at(0); }
  /// The first snapshot that has any nodes.
  [[nodiscard]] const Graph& first_graph() const;
  /// The graph as it was recorded.
  [[nodiscard]] const Graph& snapshot(std::size_t state) const;
  /// The same with the nodes of its branches and loop bodies among its own, so that checks see those too.
  [[nodiscard]] const Graph& state(std::size_t state) const { return *states_[state]; }
  [[nodiscard]] bool is_idle(std::size_t link) const { return states_[link] == states_[link + 1]; }

  [[nodiscard]] std::size_t step_index(std::size_t link) const { return links_[link].step; }
  [[nodiscard]] const Step& step(std::size_t link) const { return trace_->steps[links_[link].step]; }
  /// Whether the link makes the graph, and does not change one.
  [[nodiscard]] bool is_start(std::size_t link) const;
  [[nodiscard]] bool is_users(std::size_t link) const;

  /// "MemoryFormatOpsPass (pass 16 of 31)".
  [[nodiscard]] std::string describe(std::size_t link) const { return describe_step(step_index(link)); }
  /// The same for any step of the lane, by its index in the trace.
  [[nodiscard]] std::string describe_step(std::size_t step) const;
  /// The last link before `state` in which the user's code made the node, or changed its operator or arguments.
  [[nodiscard]] std::optional<std::size_t> users_last_edit(NodeId id, std::size_t state) const;

  /// The node of an earlier state that a node of the last state was, or was made from. Null if there is none.
  [[nodiscard]] const Node* ancestor(NodeId id, std::size_t state) const;

  /// The user's last pass that ran once there were specs, and best one that is seen to change something. A pass can
  /// also make two nodes share one spec object, which no snapshot shows.
  [[nodiscard]] std::optional<std::size_t> users_pass_over_specs() const;

  /// Points the finding at the link's step and, if given, at a node of the graph that the step left.
  void blame(Finding& finding, std::size_t link, std::optional<NodeId> node = {}) const;

 private:
  const Trace* trace_;
  std::size_t lane_;
  std::vector<Link> links_;
  std::vector<GraphPtr> states_;
  std::vector<std::size_t> passes_;  ///< The lane's steps, less its stages.
};

/// Whether the step is the user's own pass or edit, and not one of ExecuTorch's or torch's.
bool is_users(const Step& step);

/// Whether `step` is `outer`, or a call made inside it.
bool is_within(const Trace& trace, std::size_t step, std::size_t outer);

void blame_step(Finding& finding, const Trace& trace, std::size_t step);
void point_at(Finding& finding, const Node& node);

/// Whether both apply one operator to the same arguments, whichever nodes they read.
bool same_operation(const Node& a, const Node& b);

/// "a, b, c and 4 more".
std::string some_of(std::vector<std::string> names);

}  // namespace dimscope
