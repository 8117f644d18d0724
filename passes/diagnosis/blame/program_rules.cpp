#include <algorithm>

#include "passes/diagnosis/blame/layout_blame.hpp"
#include "passes/diagnosis/blame/rules.hpp"

namespace dimscope::rules {
namespace {

/// Whether there is a compile to look into, and a fault in it to explain.
bool is_traced(const ProgramFault& seen, const Evidence& evidence) {
  return evidence.audit != nullptr && seen.node != nullptr && seen.fault.kind != FindingKind::unchecked;
}

std::optional<LinkId> users_edit_of_call(const ProgramFault& seen, const Evidence& evidence) {
  const FindingKind kind = seen.fault.kind;
  const bool is_about_the_call =
      kind == FindingKind::kernel_refuses || kind == FindingKind::missing_kernel || kind == FindingKind::silently_wrong;
  if (!is_traced(seen, evidence) || !is_about_the_call) return std::nullopt;
  return evidence.audit->users_last_edit(seen.node->id, evidence.audit->last_snapshot());
}

/// Absent if no layout is at fault, or if a pass of the user's put there the operator that cannot take it.
Answer layout_cause(const ProgramFault& seen, Evidence& evidence) {
  if (seen.node == nullptr || seen.fault.broken != Broken::layout) return std::nullopt;
  const std::optional<Origin> origin = layout_behind(seen, users_edit_of_call(seen, evidence), evidence);
  if (!origin) return std::nullopt;
  return Cause{.link = origin->link, .node = origin->node, .flaw = origin->flaw, .layout = origin};
}

/// The planner gives two operators the same bytes and the same lifetime only if they have one spec between them.
std::optional<LinkId> sharer_of_spec(const Audit& audit, const Node& node) {
  const auto shares_it = [&](const NodePtr& other) {
    return other->id != node.id && other->target.contains("::") && other->spec == node.spec;
  };
  const std::optional<LinkId> link = audit.users_pass_over_specs();
  return link && std::ranges::any_of(audit.last_graph().nodes(), shares_it) ? link : std::nullopt;
}

std::optional<Allocation> place_of(const Node* node) {
  return node == nullptr || node->spec.at(0) == nullptr ? std::nullopt : node->spec.at(0)->allocation;
}

}  // namespace

Answer a_pass_broke_the_graph(const ProgramFault& seen, Evidence& evidence) {
  const std::optional<LinkId> link = evidence.circumstances.breaking_link;
  if (!link || !seen.is_first_refusal || seen.fault.broken == Broken::layout) return std::nullopt;
  return Cause{.link = link, .node = seen.node};
}

/// A spec or a val that is still wrong when the program is written.
Answer call_has_bad_meta(const ProgramFault& seen, Evidence& evidence) {
  if (!is_traced(seen, evidence)) return std::nullopt;
  const Audit& audit = *evidence.audit;
  std::vector<NodeId> involved = {seen.node->id};
  for (const Operand& operand : seen.fault.operands) involved.push_back(operand.node.value_or(seen.node->id));
  for (const NodeId id : involved) {
    if (const Flaw* flaw = audit.open_flaw(id, audit.last_snapshot())) return cause_in(audit, *flaw);
  }
  const Flaw* inside = audit.delegated_flaw(*seen.node);
  return inside == nullptr ? std::nullopt : Answer(cause_in(audit, *inside));
}

/// The last one that moved one of the operands in memory.
Answer a_pass_placed_it(const ProgramFault& seen, Evidence& evidence) {
  const bool is_of_the_plan = seen.fault.kind == FindingKind::memory_overlap || seen.fault.broken == Broken::arena_size;
  if (!is_traced(seen, evidence) || !is_of_the_plan) return std::nullopt;
  const Audit& audit = *evidence.audit;
  for (const LinkId link : links_back_from(audit.last_snapshot())) {
    for (const Operand& operand : seen.fault.operands) {
      const NodeId id = operand.node.value_or(seen.node->id);
      const Node* node = audit.after(link).find(id);
      if (node != nullptr && place_of(node) != place_of(audit.before(link).find(id))) {
        return Cause{.link = sharer_of_spec(audit, *node).value_or(link), .node = node};
      }
    }
  }
  return std::nullopt;
}

Answer a_pass_chose_the_layout(const ProgramFault& seen, Evidence& evidence) {
  Answer cause = evidence.audit != nullptr ? layout_cause(seen, evidence) : std::nullopt;
  return cause && cause->link ? cause : std::nullopt;
}

Answer the_model_chose_the_layout(const ProgramFault& seen, Evidence& evidence) { return layout_cause(seen, evidence); }

Answer a_pass_made_the_call(const ProgramFault& seen, Evidence& evidence) {
  const std::optional<LinkId> link = users_edit_of_call(seen, evidence);
  return link ? Answer(Cause{.link = link, .node = seen.node}) : std::nullopt;
}

Answer a_pass_broke_the_partition(const ProgramFault& seen, Evidence& evidence) {
  const std::map<NodeId, StepId>& steps = evidence.circumstances.breaking_steps;
  if (!is_traced(seen, evidence) || seen.fault.severity != Severity::error || !steps.contains(seen.node->id)) {
    return std::nullopt;
  }
  return Cause{.step = steps.at(seen.node->id)};
}

Answer a_backend_refuses_its_own_blob(const ProgramFault& seen, Evidence& evidence) {
  const bool is_delegate = seen.node != nullptr && seen.node->target == targets::delegate;
  if (!is_delegate || seen.fault.kind != FindingKind::kernel_refuses) return std::nullopt;
  if (evidence.audit == nullptr || seen.node->origins.empty()) return Cause{};
  const Trace& trace = evidence.audit->trace();
  for (const StepId id : trace.step_ids()) {
    const Step& step = trace.steps[id];
    if (step.kind == StepKind::backend && step.before->find(seen.node->origins.front()) != nullptr) {
      return Cause{.step = id};
    }
  }
  return Cause{};
}

}  // namespace dimscope::rules
