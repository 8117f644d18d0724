#include "passes/diagnosis/blame/input_rules.hpp"

#include <algorithm>
#include <string>
#include <unordered_set>

#include "model/base/text.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

bool is_due_to_sizes(const Finding& finding) {
  return finding.trigger == Trigger::input_sizes || finding.kind == FindingKind::input_refused;
}

void clear_blame(Finding& finding) {
  finding.pass.clear();
  finding.pass_source = {};
  finding.path.clear();
  finding.is_for_fix = false;
}

std::string describe(const SizeBreach& breach) {
  const std::string fact = fmt::format("dim {} of {} is {}", breach.dim, breach.input->name, breach.given);
  switch (breach.kind) {
    case SizeBreach::Kind::too_small:
      return fmt::format("{}, and was exported to be at least {}", fact, breach.wanted);
    case SizeBreach::Kind::too_large:
      return fmt::format("{}, and was exported to be at most {}", fact, breach.wanted);
    case SizeBreach::Kind::off_the_grid:
      return fmt::format("{}, and was exported to go in steps of {}", fact, breach.wanted);
    case SizeBreach::Kind::differs:
      return fmt::format("{}, and must be {}: it shares a Dim with {}", fact, breach.wanted, breach.other->name);
    case SizeBreach::Kind::is_static:
      break;
  }
  return fmt::format("{}, and was exported as a fixed {}", fact, breach.wanted);
}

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

void blame_breach(std::vector<Finding>& findings, const SizeBreach& breach) {
  constexpr std::string_view next =
      "pass inputs that the export allows, or export again with dynamic_shapes that cover these";
  for (Finding& finding : findings) {
    if (!is_due_to_sizes(finding)) continue;
    clear_blame(finding);
    finding.cause = describe(breach);
    finding.next = next;
  }
  if (std::ranges::any_of(findings, is_due_to_sizes)) return;
  Finding finding{.kind = FindingKind::input_not_exported, .severity = Severity::error, .message = describe(breach)};
  finding.rule = "the runtime checks only an input's element count, and the graph may be wrong for these sizes";
  finding.cause = fmt::format("the input {}", breach.input->name);
  finding.next = next;
  finding.node = breach.input->name;
  findings.push_back(std::move(finding));
}

void blame_input_values(std::vector<Finding>& findings, const Scene& scene) {
  for (Finding& finding : findings) {
    const Node* call =
        finding.trigger == Trigger::input_values ? scene.node_of_instruction(finding.instruction) : nullptr;
    const std::vector<std::string> names =
        call == nullptr ? std::vector<std::string>() : sources_of_indices(scene.graph(), *call);
    if (names.empty() || finding.is_for_fix) continue;
    clear_blame(finding);
    finding.cause = fmt::format("the values given for {} reach this call, which cannot take them", some_of(names));
    finding.next = "pass values within the range that the rule gives";
  }
}

void blame_input_sizes(std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    if (finding.trigger != Trigger::input_sizes || finding.is_for_fix) continue;
    finding.cause = "the sizes of the given inputs: the method works at its bounds";
    finding.next = "check that the export allows these sizes; `dimscope run` on a trace of the compile tells";
  }
}

void blame_freezing(std::vector<Finding>& findings, const History& history, const Freezing& freezing) {
  for (Finding& finding : findings) {
    if (!is_due_to_sizes(finding)) continue;
    clear_blame(finding);
    history.blame(finding, freezing.link, freezing.input->id);
    finding.cause = fmt::format("{} fixed dim {} of {}, which was asked to be dynamic, at the example's {}",
                                history.describe(freezing.link), freezing.dim, freezing.input->name,
                                freezing.input->val.tensor()->sizes[freezing.dim]);
    finding.next = "pad the input to that size, or export with a named torch.export.Dim, which then says what fixes it";
  }
}

}  // namespace dimscope
