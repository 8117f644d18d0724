#include "model/diff/parting.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace dimscope {
namespace {

/// One compile's history, read from its start.
class Cursor {
 public:
  Cursor(const Trace& trace, LaneId lane) : trace_(trace), links_(trace.history(lane)) {
    graph_ = links_.empty() ? std::make_shared<const Graph>() : links_.front().before;
  }

  [[nodiscard]] std::size_t left() const { return links_.size() - next_; }
  [[nodiscard]] const std::string& name(std::size_t ahead) const {
    return trace_.steps[links_[next_ + ahead].step].name;
  }
  [[nodiscard]] const GraphPtr& graph() const { return graph_; }

  /// Returns the step taken.
  StepId advance() {
    graph_ = links_[next_].after;
    return links_[next_++].step;
  }

 private:
  const Trace& trace_;
  std::vector<Link> links_;
  std::size_t next_ = 0;
  GraphPtr graph_;
};

/// How many passes each must run by itself before both run the same one.
std::pair<std::size_t, std::size_t> way_to_next_meeting(const Cursor& first, const Cursor& second) {
  constexpr std::size_t furthest = 256;
  for (std::size_t total = 0; total < std::min(furthest, first.left() + second.left()); ++total) {
    for (std::size_t i = 0; i <= total && i < first.left(); ++i) {
      if (total - i < second.left() && first.name(i) == second.name(total - i)) return {i, total - i};
    }
  }
  return {std::min(first.left(), furthest), std::min(second.left(), furthest)};
}

}  // namespace

std::vector<StepPair> align_lanes(const Trace& first, LaneId lane_first, const Trace& second, LaneId lane_second) {
  Cursor ours(first, lane_first);
  Cursor theirs(second, lane_second);
  std::vector<StepPair> step_pairs;
  const auto take = [&](bool in_first, bool in_second) {
    StepPair step_pair{.pass = in_second ? theirs.name(0) : ours.name(0)};
    if (in_first) step_pair.step_first = ours.advance();
    if (in_second) step_pair.step_second = theirs.advance();
    step_pair.first = ours.graph();
    step_pair.second = theirs.graph();
    if (step_pairs.empty() || step_pairs.back().first != step_pair.first ||
        step_pairs.back().second != step_pair.second) {
      step_pairs.push_back(std::move(step_pair));
    }
  };
  // Both start with a graph, whatever the step that made it is called.
  if (ours.left() > 0 && theirs.left() > 0) take(true, true);
  while (ours.left() + theirs.left() > 0) {
    const auto [only_first, only_second] = way_to_next_meeting(ours, theirs);
    for (std::size_t i = 0; i < only_first; ++i) take(true, false);
    for (std::size_t i = 0; i < only_second; ++i) take(false, true);
    if (only_first + only_second == 0) take(true, true);
  }
  return step_pairs;
}

std::optional<Parting> find_parting(const std::vector<StepPair>& step_pairs,
                                    const std::function<bool(const StepPair&)>& differ) {
  std::size_t start = step_pairs.size();
  while (start > 0 && differ(step_pairs[start - 1])) --start;
  if (start < step_pairs.size()) return Parting{start, true};
  const auto first = std::ranges::find_if(step_pairs, differ);
  if (first == step_pairs.end()) return std::nullopt;
  return Parting{static_cast<std::size_t>(first - step_pairs.begin()), false};
}

}  // namespace dimscope
