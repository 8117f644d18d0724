#include "model/trace/trace.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <tuple>
#include <utility>

#include "model/base/error.hpp"
#include "model/formats/trace_format.hpp"

namespace dimscope {
namespace {

/// Walks a lane's steps in start order, keeping the calls that have not yet returned.
class HistoryBuilder {
 public:
  explicit HistoryBuilder(const std::vector<Step>& steps) : steps_(steps) {}

  void enter(StepId step, std::optional<StepId> caller) {
    while (!open_.empty() && open_.back() != caller) leave();
    if (!open_.empty()) advance(steps_[step].before);
    open_.push_back(step);
    current_ = steps_[step].before;
    last_entered_ = step;
  }

  std::vector<Link> finish() {
    while (!open_.empty()) leave();
    return std::move(links_);
  }

 private:
  void leave() {
    const StepId step = open_.back();
    if (step == last_entered_ && current_ == steps_[step].after) links_.push_back({step, current_, current_});
    advance(steps_[step].after);
    open_.pop_back();
  }

  void advance(const GraphPtr& graph) {
    if (graph != current_) links_.push_back({open_.back(), current_, graph});
    current_ = graph;
  }

  const std::vector<Step>& steps_;
  std::vector<StepId> open_;
  StepId last_entered_;
  GraphPtr current_;
  std::vector<Link> links_;
};

bool same_but_for_name(const Node& a, const Node& b) {
  const auto facts = [](const Node& node) {
    return std::tie(node.id, node.kind, node.dialect, node.args, node.role, node.constant, node.extras, node.mutates,
                    node.input_qparams, node.output_qparams);
  };
  // Retracing renames the attributes that hold branches and delegates, and gives the output node a val.
  const bool has_own_target = a.kind == NodeKind::call;
  const bool has_own_val = a.kind != NodeKind::output;
  return facts(a) == facts(b) && (!has_own_target || a.target == b.target) &&
         (!has_own_val || (a.val == b.val && a.spec == b.spec));
}

/// Splits "NAME#2". A name with no number is a first run.
std::pair<std::string_view, std::size_t> split_run(std::string_view label) {
  const std::size_t mark = label.rfind('#');
  std::size_t run = 0;
  if (mark == std::string_view::npos) return {label, 1};
  const auto parsed = std::from_chars(label.data() + mark + 1, std::to_address(label.end()), run);
  if (parsed.ec != std::errc() || parsed.ptr != std::to_address(label.end())) return {label, 1};
  return {label.substr(0, mark), run};
}

}  // namespace

std::vector<Link> Trace::history(LaneId lane) const {
  std::vector<std::optional<StepId>> callers(steps.size());  // The innermost one that is in the lane.
  HistoryBuilder builder(steps);
  for (const StepId i : step_ids()) {
    if (const auto parent = steps[i].parent) callers[i] = steps[*parent].lane == lane ? parent : callers[*parent];
    if (steps[i].lane == lane) builder.enter(i, callers[i]);
  }
  return builder.finish();
}

const EmittedMethod* Trace::emitted(const Program& program, std::string_view method) const {
  for (const Emission& emission : emissions) {
    const auto found = std::ranges::find(emission.methods, method, &EmittedMethod::name);
    if (emission.program.get() == &program && found != emission.methods.end()) return &*found;
  }
  return nullptr;
}

StepId Trace::step_named(std::string_view label) const {
  const auto [name, run] = split_run(label);
  std::size_t runs = 0;
  for (const StepId i : step_ids()) {
    if (steps[i].name == name && ++runs == run) return i;
  }
  if (runs > 0) fail("there is no {}: {} ran {}", label, name, counted(runs, "time"));

  constexpr std::size_t most_suggestions = 5;
  std::set<std::string> similar;
  for (const Step& step : steps) {
    if (similar.size() < most_suggestions && lower_case(step.name).contains(lower_case(name))) {
      similar.insert(step.name);
    }
  }
  if (similar.empty()) fail("no pass is called {}; `dimscope info` lists them", name);
  fail("no pass is called {}; did you mean {}?", name, listed({similar.begin(), similar.end()}, "or"));
}

std::string Trace::label_of(StepId step) const {
  const std::string& name = steps.at(step).name;
  const auto earlier = std::ranges::count(std::span(steps).first(step), name, &Step::name);
  return earlier == 0 ? name : fmt::format("{}#{}", name, earlier + 1);
}

bool differ(const Graph& before, const Graph& after) {
  if (&before == &after) return false;
  if (before.size() != after.size()) return true;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Node& a = *before.nodes()[i];
    const Node& b = *after.nodes()[i];
    if (&a != &b && !same_but_for_name(a, b)) return true;
    const GraphPtr inside_a = before.subgraph_of(a);
    const GraphPtr inside_b = after.subgraph_of(b);
    if (inside_a != inside_b && (inside_a == nullptr || inside_b == nullptr || differ(*inside_a, *inside_b))) {
      return true;
    }
  }
  return false;
}

std::string_view name_of(LaneKind kind) { return trace_format::lane_kinds[std::to_underlying(kind)]; }

std::string_view name_of(StepKind kind) { return trace_format::step_kinds[std::to_underlying(kind)]; }

}  // namespace dimscope
