
#include "model/base/text.hpp"
#include "passes/diagnosis/detect/meta_changes.hpp"
#include "passes/diagnosis/wording/phrases.hpp"
#include "passes/diagnosis/wording/wording.hpp"

namespace dimscope {
namespace {

std::string message_for(const Flaw& first, const std::vector<std::string>& names) {
  const std::string_view have = names.size() == 1 ? "has" : "have";
  switch (first.kind) {
    case FlawKind::missing_val:
      return fmt::format("{} {} no val", some_of(names), have);
    case FlawKind::missing_spec:
      return fmt::format("{} {} no spec", some_of(names), have);
    case FlawKind::spec_differs:
      return fmt::format("the spec of {} has {}", names.front(), first.detail);
    case FlawKind::stale_val:
      return fmt::format("the val of {} has {}", names.front(), first.detail);
    case FlawKind::invalid_call:
      break;
  }
  return fmt::format("{} cannot be retraced: {}", names.front(), first.detail);
}

/// What the pass did, to follow its name.
std::string deed_for(const Audit& audit, const Flaw& flaw, std::size_t count) {
  const Node& node = node_of(audit, flaw);
  const Node* old = audit.before(flaw.opened).find(flaw.node);
  const std::string_view them = count == 1 ? "it" : "them";
  switch (flaw.kind) {
    case FlawKind::missing_val:
      return old == nullptr ? fmt::format("inserted {} without one", them) : "removed it";
    case FlawKind::missing_spec:
      return old != nullptr && old->spec.present ? "removed it" : fmt::format("gave {} none", them);
    case FlawKind::spec_differs:
      return old != nullptr && old->spec == node.spec ? "changed the val and not the spec" : "set that spec";
    case FlawKind::invalid_call:
      return "left it so";
    case FlawKind::stale_val:
      break;
  }
  if (old == nullptr) return fmt::format("inserted {} with that val", node.name);
  if (old->val != node.val) return fmt::format("replaced the val of {}", node.name);
  return fmt::format("changed what {} {} and kept its val", node.name,
                     node.kind == NodeKind::call ? "computes from" : "holds");
}

std::string_view remedy_for(FlawKind kind) {
  switch (kind) {
    case FlawKind::missing_val:
    case FlawKind::stale_val:
      return "compute each new or changed node's meta[\"val\"] from its inputs' vals, or end the pass with a retrace: "
             "return ExportPass()(graph_module)";
    case FlawKind::missing_spec:
      return "give every node a spec, or move the pass before SpecPropPass";
    case FlawKind::spec_differs:
      return "leave specs to SpecPropPass; to change a layout, insert a _to_dim_order_copy before that pass";
    case FlawKind::invalid_call:
      break;
  }
  return "correct the node's arguments; graph.lint() and a retrace at the end of the pass show the fault there";
}

}  // namespace

Finding flaw_finding(const Audit& audit, const Flaw& flaw) {
  const std::vector<const Flaw*> siblings = siblings_of(audit, flaw);
  const Flaw& first = *siblings.front();
  std::vector<std::string> names;
  for (const Flaw* sibling : siblings) names.push_back(node_of(audit, *sibling).name);

  Finding finding{{.kind = kind_of(first.kind), .message = message_for(first, names)}, CauseKind::left_bad_meta};
  finding.cause = fmt::format("{} {}", describe(audit, first.opened), deed_for(audit, first, names.size()));
  finding.next = remedy_for(first.kind);
  const bool names_them_all = first.kind == FlawKind::missing_val || first.kind == FlawKind::missing_spec;
  if (names.size() > 1 && !names_them_all) {
    finding.consequences.push_back("also affected: " + some_of({names.begin() + 1, names.end()}));
  }
  for (const Flaw* sibling : siblings) finding.path.push_back(sibling->node);
  point_at(finding, audit, first.opened, &node_of(audit, first));
  return finding;
}

void tell_of_flaw(Finding& finding, const Audit& audit, const Flaw& flaw) {
  const Finding own = flaw_finding(audit, flaw);
  finding.cause = fmt::format("{}: {}", own.cause, own.message);
  finding.next = own.next;
  point_at(finding, audit, flaw.opened, &node_of(audit, *siblings_of(audit, flaw).front()));
}

Finding word(const BadMeta& /*seen*/, const Cause& cause, const Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  Finding finding = flaw_finding(audit, *cause.flaw);
  if (const std::optional<LinkId> closed = cause.flaw->closed) {
    const bool is_kept = audit.after(*closed).find(cause.flaw->node) != nullptr;
    finding.consequences.push_back(
        fmt::format("{} {}", describe(audit, *closed), is_kept ? "repairs it" : "removes the node"));
  }
  return finding;
}

}  // namespace dimscope
