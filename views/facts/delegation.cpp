#include "views/facts/delegation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "model/base/text.hpp"
#include "model/methods.hpp"

namespace dimscope {
namespace {

bool is_delegate(const NodePtr& node) { return node->target == targets::delegate; }

bool is_operator(const Node& node) {
  return node.kind == NodeKind::call && node.target != targets::delegate && node.target != targets::getitem;
}

/// The stretches of nodes that lead from one delegate to another.
class Cuts {
 public:
  explicit Cuts(const Graph& graph) : graph_(graph), leaders_(graph.size()), follows_delegate_(graph.size()) {
    std::ranges::iota(leaders_, 0);
    for (std::size_t index = 0; index < graph.size(); ++index) join_to_inputs(index);
    for (const NodePtr& node : graph.nodes()) {
      if (!is_delegate(node)) continue;
      for (const std::size_t input : inputs_of(*node)) {
        if (follows_delegate_[input]) feeding_.insert(leader_of(input));
      }
    }
  }

  std::optional<std::size_t> of(std::size_t index) {
    const std::size_t leader = leader_of(index);
    return feeding_.contains(leader) ? std::optional(leader) : std::nullopt;
  }

 private:
  [[nodiscard]] std::vector<std::size_t> inputs_of(const Node& node) const {
    std::vector<std::size_t> indices;
    for (const NodeId input : node.inputs()) {
      if (const auto index = graph_.index_of(input)) indices.push_back(*index);
    }
    return indices;
  }

  void join_to_inputs(std::size_t index) {
    const NodePtr& node = graph_.nodes()[index];
    follows_delegate_[index] = is_delegate(node);
    if (is_delegate(node) || node->kind != NodeKind::call) return;
    for (const std::size_t input : inputs_of(*node)) {
      if (!follows_delegate_[input]) continue;
      follows_delegate_[index] = true;
      if (!is_delegate(graph_.nodes()[input])) leaders_[leader_of(input)] = leader_of(index);
    }
  }

  std::size_t leader_of(std::size_t index) {
    while (leaders_[index] != index) index = leaders_[index] = leaders_[leaders_[index]];
    return index;
  }

  const Graph& graph_;
  std::vector<std::size_t> leaders_;
  std::vector<bool> follows_delegate_;
  std::set<std::size_t> feeding_;
};

class Reasons {
 public:
  Reasons(const Trace& trace, LaneId lane) {
    for (const Step& step : trace.steps) {
      if (step.lane != lane) continue;
      if (step.rejections) listeners_.push_back(&step);
      if (step.kind != StepKind::partitioner) continue;
      if (!std::ranges::contains(partitioners_, step.name)) partitioners_.push_back(step.name);
      for (const NodePtr& node : step.after->nodes()) {
        if (node->extras.contains("delegation_tag")) taken_.insert(node->target);
      }
    }
  }

  [[nodiscard]] std::string of(const Node& node) const {
    if (listeners_.empty()) return "this trace does not hold the partitioner's reasons; capture it again";
    std::vector<std::string> given = given_for({node.id});
    if (given.empty()) given = given_for(node.origins);
    if (!given.empty()) return fmt::format("{}", fmt::join(given, "; "));
    if (taken_.contains(node.target)) {
      return fmt::format("{} gave no reason, and takes other nodes of this operator", listed(partitioners_));
    }
    return fmt::format("{} gave no reason, as when it has no rule for the operator", listed(partitioners_));
  }

 private:
  [[nodiscard]] std::vector<std::string> given_for(const std::vector<NodeId>& ids) const {
    std::vector<std::string> reasons;
    for (const Step* step : listeners_) {
      for (const NodeId id : ids) {
        const auto found = step->rejections->find(id);
        if (found != step->rejections->end() && !std::ranges::contains(reasons, found->second)) {
          reasons.push_back(found->second);
        }
      }
    }
    return reasons;
  }

  std::vector<const Step*> listeners_;
  std::vector<std::string> partitioners_;
  std::set<std::string> taken_;
};

void add_graph(Delegation& delegation, const Graph& graph, const Reasons& reasons) {
  Cuts cuts(graph);
  const bool has_delegates = std::ranges::any_of(graph.nodes(), is_delegate);
  for (std::size_t index = 0; index < graph.size(); ++index) {
    const NodePtr& node = graph.nodes()[index];
    if (is_delegate(node)) ++delegation.partitions;
    // A compile that failed in a backend leaves what was taken tagged, and still in the graph.
    if (!is_operator(*node) || (!has_delegates && node->extras.contains("delegation_tag"))) continue;
    const auto by_id = [&](std::size_t leader) -> std::size_t { return std::to_underlying(graph.nodes()[leader]->id); };
    delegation.left_out.push_back({node, reasons.of(*node), cuts.of(index).transform(by_id)});
    for (const GraphPtr& branch : graphs_held_by(*node, graph)) add_graph(delegation, *branch, reasons);
  }
}

std::size_t delegates_in(const Graph& graph) {
  std::size_t count = std::ranges::count_if(graph.nodes(), is_delegate);
  for (const auto& [name, subgraph] : graph.subgraphs()) count += delegates_in(*subgraph);
  return count;
}

/// The last that ran a partitioner, or put delegates in.
std::optional<Link> last_delegating(const Trace& trace, LaneId lane) {
  std::optional<Link> last;
  for (const Link& link : trace.history(lane)) {
    const Step& step = trace.steps[link.step];
    const bool adds_delegates =
        last && link.after != link.before && delegates_in(*link.after) > delegates_in(*link.before);
    if (step.kind == StepKind::partitioner || adds_delegates) last = link;
  }
  return last;
}

}  // namespace

std::optional<Delegation> delegation_of(const Subject& subject) {
  const Trace* trace = subject.document->trace.get();
  if (trace == nullptr || !std::ranges::contains(method_names(*trace), subject.method_name)) return std::nullopt;
  const LaneId lane = method_lane(*trace, subject.method_name);
  const std::optional<Link> link = last_delegating(*trace, lane);
  if (!link) return std::nullopt;
  Delegation delegation{link->step};
  add_graph(delegation, *link->after, Reasons(*trace, lane));
  return delegation;
}

}  // namespace dimscope
