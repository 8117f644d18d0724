#include "passes/diagnosis/wording/flaw_words.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

FindingKind kind_of(Flaw flaw) {
  switch (flaw) {
    case Flaw::missing_val:
      return FindingKind::missing_val;
    case Flaw::missing_spec:
      return FindingKind::missing_spec;
    case Flaw::spec_differs:
      return FindingKind::spec_differs_from_val;
    default:
      return FindingKind::stale_val;
  }
}

const Node& node_of(const Audit& audit, const Defect& defect) {
  return *audit.state(defect.opened + 1).find(defect.node);
}

/// Those that the link left of the same kind.
std::vector<const Defect*> siblings_of(const Audit& audit, const Defect& defect) {
  std::vector<const Defect*> siblings;
  for (const Defect& other : std::ranges::equal_range(audit.defects(), defect.opened, {}, &Defect::opened)) {
    if (kind_of(other.flaw) == kind_of(defect.flaw)) siblings.push_back(&other);
  }
  return siblings;
}

std::string message_for(const Defect& first, const std::vector<std::string>& names) {
  const std::string_view have = names.size() == 1 ? "has" : "have";
  switch (first.flaw) {
    case Flaw::missing_val:
      return fmt::format("{} {} no val", some_of(names), have);
    case Flaw::missing_spec:
      return fmt::format("{} {} no spec", some_of(names), have);
    case Flaw::spec_differs:
      return fmt::format("the spec of {} has {}", names.front(), first.detail);
    case Flaw::stale_val:
      return fmt::format("the val of {} has {}", names.front(), first.detail);
    case Flaw::invalid_call:
      break;
  }
  return fmt::format("{} cannot be retraced: {}", names.front(), first.detail);
}

/// What the pass did, to follow its name.
std::string deed_for(const Audit& audit, const Defect& defect, std::size_t count) {
  const Node& node = node_of(audit, defect);
  const Node* old = audit.state(defect.opened).find(defect.node);
  const std::string_view them = count == 1 ? "it" : "them";
  switch (defect.flaw) {
    case Flaw::missing_val:
      return old == nullptr ? fmt::format("inserted {} without one", them) : "removed it";
    case Flaw::missing_spec:
      return old != nullptr && old->spec.present ? "removed it" : fmt::format("gave {} none", them);
    case Flaw::spec_differs:
      return old != nullptr && old->spec == node.spec ? "changed the val and not the spec" : "set that spec";
    case Flaw::invalid_call:
      return "left it so";
    case Flaw::stale_val:
      break;
  }
  if (old == nullptr) return fmt::format("inserted {} with that val", node.name);
  if (old->val != node.val) return fmt::format("replaced the val of {}", node.name);
  return fmt::format("changed what {} {} and kept its val", node.name,
                     node.kind == NodeKind::call ? "computes from" : "holds");
}

std::string_view remedy_for(Flaw flaw) {
  switch (flaw) {
    case Flaw::missing_val:
    case Flaw::stale_val:
      return "compute each new or changed node's meta[\"val\"] from its inputs' vals, or end the pass with a retrace: "
             "return ExportPass()(graph_module)";
    case Flaw::missing_spec:
      return "give every node a spec, or move the pass before SpecPropPass";
    case Flaw::spec_differs:
      return "leave specs to SpecPropPass; to change a layout, insert a _to_dim_order_copy before that pass";
    case Flaw::invalid_call:
      break;
  }
  return "correct the node's arguments; graph.lint() and a retrace at the end of the pass show the fault there";
}

/// Stock passes leave it to the next retrace to give their nodes a val. A spec that is made too early goes out of date
/// as a matter of course, and is made again.
bool is_routine(const Audit& audit, const Defect& defect) {
  // A pass may edit as it likes if it has another one retrace the graph before it returns.
  if (defect.closed && is_within(audit.trace(), audit.step_index(*defect.closed), audit.step_index(defect.opened))) {
    return true;
  }
  if (defect.flaw == Flaw::missing_val && defect.closed) {
    // ExportedProgram.module() does the same, between passes, with the nodes that write buffers back.
    const bool is_unlifting =
        audit.step(defect.opened).kind == StepKind::outside && node_of(audit, defect).target == "aten::copy_";
    return is_unlifting || !audit.is_users(defect.opened);
  }
  const Node* old = audit.state(defect.opened).find(defect.node);
  if (defect.flaw == Flaw::stale_val) {
    // The val was out of date already, as a consequence of an earlier pass's stale val upstream.
    const bool was_kept = old != nullptr && old->val == node_of(audit, defect).val;
    return was_kept && audit.retrace(defect.opened).changed.contains(defect.node);
  }
  if (!defect.closed || (defect.flaw != Flaw::missing_spec && defect.flaw != Flaw::spec_differs)) return false;
  return old == nullptr || old->spec == node_of(audit, defect).spec;
}

struct LayoutChange {
  const Node* node;
  DimOrder from;
};

/// The nodes whose users see another dim order than they did, in the order of those users.
std::vector<LayoutChange> layout_changes(const Audit& audit, std::size_t link) {
  std::vector<LayoutChange> changes;
  std::unordered_set<NodeId> seen;
  for (const NodePtr& user : audit.state(link + 1).nodes()) {
    const Node* old_user = audit.state(link).find(user->id);
    if (old_user == nullptr) continue;
    const std::vector<NodeId> inputs = user->inputs();
    const std::vector<NodeId> old_inputs = old_user->inputs();
    for (std::size_t i = 0; i < inputs.size() && inputs.size() == old_inputs.size(); ++i) {
      const Node* now = audit.implied(inputs[i], link + 1);
      const Node* then = audit.implied(std::ranges::contains(old_inputs, inputs[i]) ? inputs[i] : old_inputs[i], link);
      const TensorVal* val = now == nullptr ? nullptr : now->val.tensor();
      const TensorVal* old = then == nullptr ? nullptr : then->val.tensor();
      if (val == nullptr || old == nullptr || val->sizes != old->sizes || val->dim_order == old->dim_order) continue;
      if (seen.insert(now->id).second) changes.push_back({now, old->dim_order});
    }
  }
  return changes;
}

}  // namespace

Finding defect_finding(const Audit& audit, const Defect& defect) {
  const std::vector<const Defect*> siblings = siblings_of(audit, defect);
  const Defect& first = *siblings.front();
  std::vector<std::string> names;
  for (const Defect* sibling : siblings) names.push_back(node_of(audit, *sibling).name);

  Finding finding{.kind = kind_of(first.flaw), .message = message_for(first, names)};
  finding.cause = fmt::format("{} {}", audit.describe(first.opened), deed_for(audit, first, names.size()));
  finding.next = remedy_for(first.flaw);
  if (names.size() > 1 && !first.detail.empty()) {
    finding.consequences.push_back("also affected: " + some_of({names.begin() + 1, names.end()}));
  }
  for (const Defect* sibling : siblings) finding.path.push_back(sibling->node);
  audit.blame(finding, first.opened, first.node);
  return finding;
}

void blame_defect(Finding& finding, const Audit& audit, const Defect& defect) {
  const Finding flaw = defect_finding(audit, defect);
  finding.cause = fmt::format("{}: {}", flaw.cause, flaw.message);
  finding.next = flaw.next;
  audit.blame(finding, defect.opened, flaw.node_id);
}

std::vector<Finding> defect_findings(const Audit& audit) {
  const bool is_method = audit.trace().lanes[audit.lane()].kind == LaneKind::method;
  std::vector<Finding> findings;
  std::set<std::pair<std::size_t, FindingKind>> reported;
  for (const Defect& defect : audit.defects()) {
    // A backend's own passes keep their own conventions, and nothing reads the vals that they leave.
    if (is_routine(audit, defect) || (!is_method && !audit.is_users(defect.opened))) continue;
    if (!reported.emplace(defect.opened, kind_of(defect.flaw)).second) continue;
    Finding finding = defect_finding(audit, defect);
    if (defect.closed) {
      const bool is_kept = audit.state(*defect.closed + 1).find(defect.node) != nullptr;
      finding.consequences.push_back(
          fmt::format("{} {}", audit.describe(*defect.closed), is_kept ? "repairs it" : "removes the node"));
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

std::vector<Finding> layout_notes(const Audit& audit) {
  std::vector<Finding> notes;
  for (std::size_t link = 0; link < audit.link_count(); ++link) {
    if (audit.is_idle(link)) continue;
    const std::vector<LayoutChange> changes = layout_changes(audit, link);
    if (changes.empty()) continue;
    const auto& [node, from] = changes.front();
    const TensorVal& val = *node->val.tensor();
    Finding note{.kind = FindingKind::layout_changed, .severity = Severity::note};
    note.message =
        fmt::format("{} changed {} from {} to {}{}", audit.describe(link), node->name, format_order(from),
                    format_order(val.dim_order), same_bytes(val.sizes, from, val.dim_order) ? " (same bytes)" : "");
    if (changes.size() > 1) note.message += fmt::format(", and {}", counted(changes.size() - 1, "other node"));
    audit.blame(note, link, node->id);
    notes.push_back(std::move(note));
  }
  return notes;
}

}  // namespace dimscope
