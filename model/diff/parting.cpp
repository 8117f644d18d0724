#include "model/diff/parting.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace dimscope {
namespace {

/// One compile's history, read from its start.
class Cursor {
 public:
  Cursor(const Trace& trace, std::size_t lane) : trace_(trace), links_(trace.history(lane)) {
    graph_ = links_.empty() ? std::make_shared<const Graph>() : links_.front().before;
  }

  [[nodiscard]] std::size_t left() const { return links_.size() - next_; }
  [[nodiscard]] const std::string& name(std::size_t ahead) const {
    return trace_.steps[links_[next_ + ahead].step].name;
  }
  [[nodiscard]] const GraphPtr& graph() const { return graph_; }

  /// Returns the step taken.
  std::size_t advance() {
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

std::vector<Moment> align_lanes(const Trace& first, std::size_t lane_first, const Trace& second,
                                std::size_t lane_second) {
  Cursor ours(first, lane_first);
  Cursor theirs(second, lane_second);
  std::vector<Moment> moments;
  const auto take = [&](bool in_first, bool in_second) {
    Moment moment{.pass = in_second ? theirs.name(0) : ours.name(0)};
    if (in_first) moment.step_first = ours.advance();
    if (in_second) moment.step_second = theirs.advance();
    moment.first = ours.graph();
    moment.second = theirs.graph();
    if (moments.empty() || moments.back().first != moment.first || moments.back().second != moment.second) {
      moments.push_back(std::move(moment));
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
  return moments;
}

std::optional<Parting> find_parting(const std::vector<Moment>& moments,
                                    const std::function<bool(const Moment&)>& differ) {
  std::size_t start = moments.size();
  while (start > 0 && differ(moments[start - 1])) --start;
  if (start < moments.size()) return Parting{start, true};
  const auto first = std::ranges::find_if(moments, differ);
  if (first == moments.end()) return std::nullopt;
  return Parting{static_cast<std::size_t>(first - moments.begin()), false};
}

}  // namespace dimscope
