#include <unordered_set>

#include "passes/diagnosis/blame/rules.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope::rules {
namespace {

bool holds_floats(const Node& node) {
  if (const TensorVal* val = node.val.at(0)) return is_floating(val->dtype);
  return node.spec.at(0) != nullptr && is_floating(node.spec.at(0)->dtype);
}

/// The user's inputs that the node's integer operands are computed from.
std::vector<std::string> sources_of_indices(const Graph& graph, const Node& node) {
  std::vector<NodeId> pending = node.inputs();
  std::erase_if(pending, [&](NodeId id) { return graph.find(id) == nullptr || holds_floats(*graph.find(id)); });
  std::unordered_set<NodeId> seen;
  std::vector<std::string> names;
  while (!pending.empty()) {
    const Node* upstream = graph.find(pending.back());
    pending.pop_back();
    if (upstream == nullptr || !seen.insert(upstream->id).second || upstream->target.contains("sym_size")) continue;
    if (takes_argument(*upstream)) names.push_back(upstream->name);
    pending.append_range(upstream->inputs());
  }
  return names;
}

}  // namespace

Answer sizes_breach_the_export(const ProgramFault& seen, Evidence& evidence) {
  return evidence.circumstances.breach && is_due_to_sizes(seen.fault) ? Answer(Cause{}) : std::nullopt;
}

Answer a_step_froze_the_size(const ProgramFault& seen, Evidence& evidence) {
  const std::optional<Freezing>& freezing = evidence.circumstances.freezing;
  if (!freezing || !is_due_to_sizes(seen.fault)) return std::nullopt;
  return Cause{.link = freezing->link, .node = freezing->input};
}

Answer given_values_are_refused(const ProgramFault& seen, Evidence& evidence) {
  const bool applies = evidence.circumstances.are_values_to_blame && seen.fault.trigger == Trigger::input_values;
  const bool is_refused = seen.fault.kind == FindingKind::kernel_refuses && seen.fault.broken != Broken::layout;
  if (!applies || !is_refused || seen.node == nullptr) return std::nullopt;
  Cause cause{.inputs = sources_of_indices(evidence.source->graph(), *seen.node)};
  return cause.inputs.empty() ? std::nullopt : Answer(std::move(cause));
}

Answer given_sizes_are_refused(const ProgramFault& seen, Evidence& evidence) {
  const bool applies = evidence.circumstances.are_sizes_to_blame && seen.fault.trigger == Trigger::input_sizes;
  return applies && seen.fault.broken != Broken::layout ? Answer(Cause{}) : std::nullopt;
}

}  // namespace dimscope::rules
