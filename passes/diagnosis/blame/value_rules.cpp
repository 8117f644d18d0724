#include <algorithm>
#include <tuple>

#include "passes/diagnosis/blame/rules.hpp"

namespace dimscope::rules {
namespace {

/// A wrong val that an earlier pass of the user's left near the node, and that the link may have trusted.
const Flaw* misleading_val(const Audit& audit, LinkId link, const Divergence& divergence) {
  const Node* old = audit.before(link).find(divergence.node);
  if (old == nullptr) return nullptr;
  std::vector<NodeId> nearby = old->inputs();
  for (const NodeId input : old->inputs()) {
    if (const Node* node = audit.before(link).find(input)) {
      std::ranges::copy(node->inputs(), std::back_inserter(nearby));
    }
  }
  for (const NodeId id : nearby) {
    const Flaw* flaw = audit.open_flaw(id, start_of(link));
    if (flaw != nullptr && flaw->kind == FlawKind::stale_val && audit.is_users(flaw->opened)) return flaw;
  }
  return nullptr;
}

/// One that edited the node at which the results part, and one of the user's before a stock pass.
LinkId likeliest(const ValuesPart& seen, const Audit& audit) {
  return std::ranges::max(seen.suspects, {}, [&](LinkId link) {
    const Node* before = seen.divergence ? audit.before(link).find(seen.divergence->node) : nullptr;
    const Node* after = seen.divergence ? audit.after(link).find(seen.divergence->node) : nullptr;
    const bool edits_it = after != nullptr && (before == nullptr || !same_operation(*before, *after) ||
                                               before->inputs() != after->inputs());
    const bool is_plain_edit =
        edits_it && before != nullptr && std::ranges::is_permutation(before->inputs(), after->inputs());
    return std::tuple(audit.is_users(link), is_plain_edit, edits_it);
  });
}

}  // namespace

Answer only_the_export_lies_between(const ValuesPart& seen, Evidence& /*evidence*/) {
  return seen.suspects.empty() ? Answer(Cause{.link = seen.first}) : std::nullopt;
}

/// A stock pass that trusts a wrong val, to drop a cast or to fold a size, only reveals the pass that left it.
Answer a_stock_pass_trusted_a_stale_val(const ValuesPart& seen, Evidence& evidence) {
  const Cause revealer = the_likeliest_suspect(seen, evidence).value();
  if (revealer.flaw == nullptr || evidence.audit->is_users(*revealer.link)) return std::nullopt;
  Cause cause = cause_in(*evidence.audit, *revealer.flaw);
  cause.revealed_by = revealer.link;
  cause.suspects = revealer.suspects;
  return cause;
}

Answer the_likeliest_suspect(const ValuesPart& seen, Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  Cause cause{.link = likeliest(seen, audit)};
  for (const LinkId link : seen.suspects) {
    if (!std::ranges::contains(cause.suspects, audit.step_id(link))) cause.suspects.push_back(audit.step_id(link));
  }
  if (cause.suspects.size() == 1) cause.suspects.clear();
  if (!seen.divergence) return cause;
  cause.node = audit.after(*cause.link).find(seen.divergence->node);
  cause.flaw = misleading_val(audit, *cause.link, *seen.divergence);
  return cause;
}

}  // namespace dimscope::rules
