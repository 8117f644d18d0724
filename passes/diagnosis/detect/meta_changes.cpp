#include "passes/diagnosis/detect/meta_changes.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace dimscope {
namespace {

/// Stock passes leave it to the next retrace to give their nodes a val. A spec that is made too early goes out of date
/// as a matter of course, and is made again.
bool is_routine(const Audit& audit, const Flaw& flaw) {
  // A pass may edit as it likes if it has another one retrace the graph before it returns.
  if (flaw.closed && is_within(audit.trace(), audit.step_id(*flaw.closed), audit.step_id(flaw.opened))) {
    return true;
  }
  if (flaw.kind == FlawKind::missing_val && flaw.closed) {
    // ExportedProgram.module() does the same, between passes, with the nodes that write buffers back.
    const bool is_unlifting =
        audit.step(flaw.opened).kind == StepKind::outside && node_of(audit, flaw).target == "aten::copy_";
    return is_unlifting || !audit.is_users(flaw.opened);
  }
  const Node* old = audit.before(flaw.opened).find(flaw.node);
  if (flaw.kind == FlawKind::stale_val) {
    // The val was out of date already, as a consequence of an earlier pass's stale val upstream.
    const bool was_kept = old != nullptr && old->val == node_of(audit, flaw).val;
    return was_kept && audit.retrace(start_of(flaw.opened)).changed.contains(flaw.node);
  }
  if (!flaw.closed || (flaw.kind != FlawKind::missing_spec && flaw.kind != FlawKind::spec_differs)) return false;
  return old == nullptr || old->spec == node_of(audit, flaw).spec;
}

}  // namespace

FindingKind kind_of(FlawKind kind) {
  switch (kind) {
    case FlawKind::missing_val:
      return FindingKind::missing_val;
    case FlawKind::missing_spec:
      return FindingKind::missing_spec;
    case FlawKind::spec_differs:
      return FindingKind::spec_differs_from_val;
    default:
      return FindingKind::stale_val;
  }
}

const Node& node_of(const Audit& audit, const Flaw& flaw) { return *audit.after(flaw.opened).find(flaw.node); }

std::vector<const Flaw*> siblings_of(const Audit& audit, const Flaw& flaw) {
  std::vector<const Flaw*> siblings;
  for (const Flaw& other : std::ranges::equal_range(audit.flaws(), flaw.opened, {}, &Flaw::opened)) {
    if (kind_of(other.kind) == kind_of(flaw.kind)) siblings.push_back(&other);
  }
  return siblings;
}

std::vector<const Flaw*> notable_flaws(const Audit& audit) {
  std::vector<const Flaw*> notable;
  std::set<std::pair<LinkId, FindingKind>> seen;
  for (const Flaw& flaw : audit.flaws()) {
    // A backend's own passes keep their own conventions, and nothing reads the vals that they leave.
    if (is_routine(audit, flaw) || (!audit.is_of_method() && !audit.is_users(flaw.opened))) continue;
    if (seen.emplace(flaw.opened, kind_of(flaw.kind)).second) notable.push_back(&flaw);
  }
  return notable;
}

std::vector<LayoutChange> layout_changes(const Audit& audit, LinkId link) {
  std::vector<LayoutChange> changes;
  std::unordered_set<NodeId> seen;
  for (const NodePtr& user : audit.after(link).nodes()) {
    const Node* old_user = audit.before(link).find(user->id);
    if (old_user == nullptr) continue;
    const std::vector<NodeId> inputs = user->inputs();
    const std::vector<NodeId> old_inputs = old_user->inputs();
    for (std::size_t i = 0; i < inputs.size() && inputs.size() == old_inputs.size(); ++i) {
      const Node* now = audit.implied(inputs[i], end_of(link));
      const Node* then =
          audit.implied(std::ranges::contains(old_inputs, inputs[i]) ? inputs[i] : old_inputs[i], start_of(link));
      const TensorVal* val = now == nullptr ? nullptr : now->val.tensor();
      const TensorVal* old = then == nullptr ? nullptr : then->val.tensor();
      if (val == nullptr || old == nullptr || val->sizes != old->sizes || val->dim_order == old->dim_order) continue;
      if (seen.insert(now->id).second) changes.push_back({now, old->dim_order});
    }
  }
  return changes;
}

}  // namespace dimscope
