#include "passes/snapshots/step_values.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "model/base/error.hpp"
#include "model/diff/matching.hpp"
#include "passes/snapshots/callers_quantization.hpp"
#include "passes/snapshots/disagreement.hpp"
#include "passes/snapshots/meanings.hpp"
#include "passes/snapshots/trial_inputs.hpp"

namespace dimscope {
namespace {

const Node* find_anywhere(const Graph& graph, const std::function<bool(const Node&)>& matches) {
  for (const NodePtr& node : graph.nodes()) {
    if (matches(*node)) return node.get();
  }
  for (const auto& [name, inner] : graph.subgraphs()) {
    if (const Node* found = find_anywhere(*inner, matches)) return found;
  }
  return nullptr;
}

const Node* find_anywhere(const Graph& graph, NodeId id) {
  if (const Node* node = graph.find(id)) return node;
  for (const auto& [name, inner] : graph.subgraphs()) {
    if (const Node* found = find_anywhere(*inner, id)) return found;
  }
  return nullptr;
}

/// The node before the step that this one was, or took the place of.
const Node* predecessor(const Step& step, NodeId id) {
  if (const Node* same = find_anywhere(*step.before, id)) return same;
  const Node* node = find_anywhere(*step.after, id);
  if (node == nullptr || node->origins.size() != 1 || find_anywhere(*step.after, node->origins.front()) != nullptr) {
    return nullptr;
  }
  return find_anywhere(*step.before, node->origins.front());
}

const Node* call_of_partition(const History& partition, const Graph& graph) {
  const auto is_in_partition = [&](NodeId origin) { return partition.first_graph().find(origin) != nullptr; };
  return find_anywhere(graph, [&](const Node& node) {
    return node.target == targets::delegate && std::ranges::any_of(node.origins, is_in_partition);
  });
}

OptionalArrays inputs_of_lane(const History& history, const OptionalArrays& given);

OptionalArrays inputs_of_partition(const History& partition, const OptionalArrays& given) {
  const History method(partition.trace(), partition.trace().lanes[partition.lane()].parent.value_or(partition.lane()));
  const Graph& last = method.snapshot(method.last_snapshot());
  const Node* call = method.is_of_method() ? call_of_partition(partition, last) : nullptr;
  std::optional<OptionalArrays> inputs;
  const auto keep = [&](const Node& node, OptionalArrays arguments) {
    if (node.id == call->id) inputs = std::move(arguments);
  };
  if (call != nullptr) {
    evaluate_snapshot(last, method.trace(),
                      CallersQuantization(method).inputs_for(method.last_snapshot(), inputs_of_lane(method, given)),
                      {.on_delegate = keep, .may_go_on = [&] { return !inputs; }});
  }
  if (!inputs) fail("we do not know what the model hands to this graph");
  return *std::move(inputs);
}

OptionalArrays inputs_of_lane(const History& history, const OptionalArrays& given) {
  if (!history.is_of_method()) return inputs_of_partition(history, given);
  if (!given.empty()) return given;
  if (const Example* example = example_of(history.trace(), history.lane())) return example->inputs;
  std::vector<OptionalArrays> made_up = made_up_trials(history);
  if (made_up.empty()) fail("the trace holds no inputs");
  return std::move(made_up.front());
}

/// Runs the graphs on both sides of one step, as their backends mean them.
class StepRunner {
 public:
  StepRunner(const Trace& trace, StepId step, const OptionalArrays& given)
      : step_(step),
        history_(trace, trace.steps[step].lane),
        meanings_(history_),
        inputs_(inputs_of_lane(history_, given)) {
    for (const LinkId link : history_.links()) {
      const bool is_inside = is_within(trace, history_.step_id(link), step_);
      if (&history_.snapshot(end_of(link)) == trace.steps[step].before.get() && history_.step_id(link) < step_) {
        before = end_of(link);
      }
      if (is_inside) after = end_of(link);
    }
    after = std::max(before, after);
  }

  /// Returns the obstacle, if there is one.
  [[nodiscard]] std::optional<std::string> run(SnapshotId at, const EvaluationHooks& hooks) const {
    if (meanings_.obstacle(at)) return meanings_.obstacle(at);
    const OptionalArrays inputs = CallersQuantization(history_).inputs_for(at, inputs_);
    return evaluate_snapshot(meanings_.graph(at), history_.trace(), inputs, hooks).obstacle;
  }

  SnapshotId before;
  SnapshotId after;

 private:
  StepId step_;
  History history_;
  Meanings meanings_;
  OptionalArrays inputs_;
};

}  // namespace

ValuesAcross values_across(const Trace& trace, StepId step, NodeId id, const OptionalArrays& given) {
  std::optional<StepRunner> runner;
  ValuesAcross values;
  const auto value_of = [&](const Node* node, SnapshotId StepRunner::* side) -> std::optional<Array> {
    if (node == nullptr) return std::nullopt;
    if (trace.constants.contains(node->constant)) return trace.constants.at(node->constant);
    if (!runner) runner.emplace(trace, step, given);
    std::optional<Array> value;
    const auto keep = [&](const Node& computed, const Tensor& tensor) {
      if (computed.id == node->id) value = to_array(tensor);
    };
    const auto obstacle = runner->run((*runner).*side, {.on_result = keep, .may_go_on = [&] { return !value; }});
    if (!value) values.obstacle = obstacle.value_or("it gives no tensor that an output depends on");
    return value;
  };
  values.before = value_of(predecessor(trace.steps[step], id), &StepRunner::before);
  values.after = value_of(find_anywhere(*trace.steps[step].after, id), &StepRunner::after);
  return values;
}

std::unordered_set<NodeId> nodes_with_other_values(const Trace& trace, StepId id, const OptionalArrays& given) {
  const Step& step = trace.steps[id];
  std::unordered_set<NodeId> changed;
  if (!step.changed || step.before->size() == 0) return changed;
  const StepRunner runner(trace, id, given);
  const Tolerance tolerance = tolerance_for(*step.before);
  std::unordered_map<NodeId, Sample> earlier;
  const auto keep = [&](const Node& node, const Tensor& tensor) { earlier[node.id] = sample_of(tensor); };
  const auto compare = [&](const Node& node, const Tensor& tensor) {
    const Node* old = predecessor(step, node.id);
    if (old != nullptr && earlier.contains(old->id) && !tolerance.accepts(sample_of(tensor), earlier.at(old->id))) {
      changed.insert(node.id);
    }
  };
  const auto obstacle = runner.run(runner.before, {.on_result = keep}).or_else([&] {
    return runner.run(runner.after, {.on_result = compare});
  });
  if (obstacle) fail("{}", *obstacle);
  return changed;
}

NodeId node_at(const Trace& trace, StepId id, std::string_view name) {
  const Step& step = trace.steps[id];
  const auto on_either_side = [&](const std::function<bool(const Node&)>& matches) {
    const Node* found = find_anywhere(*step.after, matches);
    return found != nullptr ? found : find_anywhere(*step.before, matches);
  };
  if (const Node* node = on_either_side([&](const Node& each) { return each.name == name; })) return node->id;
  for (const Step& other : trace.steps) {
    const Node* named = other.lane == step.lane && other.changed ? other.after->find(name) : nullptr;
    if (named != nullptr && on_either_side([&](const Node& each) { return each.id == named->id; }) != nullptr) {
      return named->id;
    }
  }
  const auto calls_it = [&](const Node& each) {
    return each.kind == NodeKind::call && operator_family(each.target) == name;
  };
  if (const Node* node = on_either_side(calls_it)) return node->id;
  fail("there is no node {} at {}", name, trace.label_of(id));
}

}  // namespace dimscope
