#include <algorithm>

#include "passes/diagnosis/blame/rules.hpp"
#include "passes/snapshots/graph_traits.hpp"
#include "passes/snapshots/meanings.hpp"
#include "runtime/backends/backend.hpp"

namespace dimscope::rules {
namespace {

/// Wrong metadata that the emitter or a backend was given.
const Flaw* lasting_flaw(const Audit& audit) {
  for (const NodePtr& node : audit.last_graph().nodes()) {
    if (const Flaw* flaw = audit.open_flaw(node->id, audit.last_snapshot())) return flaw;
    if (const Flaw* flaw = audit.delegated_flaw(*node)) return flaw;
  }
  return nullptr;
}

Answer users_pass_over_specs(const Audit& audit) {
  const std::optional<LinkId> link = audit.users_pass_over_specs();
  if (!link) return std::nullopt;
  Cause cause{.link = link};
  // A pass that is seen to change nothing is a suspect only if none is.
  for (const LinkId other : links_back_from(audit.last_snapshot())) {
    if (audit.step(other).name == spec_prop_pass) break;
    const bool is_alike = audit.is_users(other) && audit.is_idle(other) == audit.is_idle(*link);
    if (is_alike && !std::ranges::contains(cause.suspects, audit.step_id(other))) {
      cause.suspects.insert(cause.suspects.begin(), audit.step_id(other));
    }
  }
  if (cause.suspects.size() == 1) cause.suspects.clear();
  return cause;
}

/// The backend's own step, where capture saw no visitors.
StepId writer_of(const Node& node, const History& partition) {
  const auto wrote_it = [&](StepId step) {
    return std::ranges::contains(partition.trace().steps[step].visits, node.id, &Visit::node);
  };
  const auto visitor = std::ranges::find_if(partition.passes(), wrote_it);
  return visitor == partition.passes().end() ? partition.passes().at(0) : *visitor;
}

bool touches(const History& history, LinkId link, NodeId id) {
  const Node* before = history.before(link).find(id);
  const Node* after = history.after(link).find(id);
  if (after == nullptr || history.is_start(link)) return false;
  return before == nullptr || !same_operation(*before, *after) || !std::ranges::includes(before->extras, after->extras);
}

bool relabels(const History& history, LinkId link, NodeId weight) {
  const Node* before = history.before(link).find(weight);
  const Node* after = history.after(link).find(weight);
  if (before == nullptr || after == nullptr || before->constant != after->constant) return false;
  const bool has_spec = before->spec.at(0) != nullptr && after->spec.at(0) != nullptr;
  return before->val != after->val || (has_spec && before->spec.at(0)->dim_order != after->spec.at(0)->dim_order);
}

}  // namespace

/// The emitter only writes down the specs.
Answer invalid_for_bad_meta(const InvalidProgram& /*seen*/, Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  for (const Flaw& flaw : audit.flaws()) {
    if (flaw.is_open_in(audit.last_snapshot()) && audit.is_users(flaw.opened)) return cause_in(audit, flaw);
  }
  return std::nullopt;
}

Answer invalid_after_users_pass(const InvalidProgram& /*seen*/, Evidence& evidence) {
  return users_pass_over_specs(*evidence.audit);
}

Answer invalid_by_the_emitter(const InvalidProgram& seen, Evidence& /*evidence*/) {
  return Cause{.step = seen.emitter};
}

Answer departs_for_bad_meta(const ProgramDeparts& /*seen*/, Evidence& evidence) {
  const Flaw* flaw = lasting_flaw(*evidence.audit);
  return flaw == nullptr ? std::nullopt : Answer(cause_in(*evidence.audit, *flaw));
}

/// The graph means what the node's meta says, and the program, which has no meta, calls the bare operator. Either the
/// pass that folded it should not have, or one of those that follow should have replaced it.
Answer a_folded_node_was_never_lowered(const ProgramDeparts& /*seen*/, Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  const Meanings meanings(audit);
  const auto means_more = [&](const NodePtr& node) {
    const Node* meant = meanings.graph(audit.last_snapshot()).find(node->id);
    return has_folded_qparams(*node) && meant != nullptr &&
           (meant->target != node->target || meant->args != node->args);
  };
  const auto found = std::ranges::find_if(audit.last_graph().nodes(), means_more);
  if (found == audit.last_graph().nodes().end()) return std::nullopt;
  Cause cause{.node = found->get()};
  for (const LinkId link : audit.links()) {
    const Node* node = audit.after(link).find(cause.node->id);
    if (!cause.link && node != nullptr && has_folded_qparams(*node)) cause.link = link;
    const bool follows_it = cause.link && audit.step(link).parent == audit.step(*cause.link).parent;
    if (follows_it && !std::ranges::contains(cause.suspects, audit.step_id(link))) {
      cause.suspects.push_back(audit.step_id(link));
    }
  }
  if (cause.suspects.size() == 1) cause.suspects.clear();
  return cause;
}

Answer departs_after_users_pass(const ProgramDeparts& /*seen*/, Evidence& evidence) {
  return users_pass_over_specs(*evidence.audit);
}

/// A blob that neither we nor the witness ran cannot have made the difference.
Answer departs_in_a_delegate(const ProgramDeparts& seen, Evidence& evidence) {
  if (seen.emitted->method.delegates.empty()) return std::nullopt;
  const Trace& trace = evidence.audit->trace();
  std::vector<StepId> backends;
  for (const StepId id : trace.step_ids()) {
    const Step& step = trace.steps[id];
    if (step.kind != StepKind::backend || trace.lanes[step.lane].parent != evidence.audit->lane()) continue;
    const Backend* backend = find_backend(step.name);
    const bool is_run = seen.emitted->map.witness || (backend != nullptr && backend->load != nullptr);
    const auto has_its_name = [&](StepId other) { return trace.steps[other].name == step.name; };
    if (is_run && std::ranges::none_of(backends, has_its_name)) backends.push_back(id);
  }
  if (backends.empty()) return std::nullopt;
  return Cause{.step = backends.front(), .suspects = backends.size() > 1 ? backends : std::vector<StepId>()};
}

Answer departs_by_the_emitter(const ProgramDeparts& seen, Evidence& /*evidence*/) {
  return Cause{.step = seen.emitted->map.step};
}

Answer the_serializer_trusted_bad_meta(const BlobDeparts& seen, Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  std::vector<NodeId> involved = seen.divergence.node->inputs();
  involved.push_back(seen.divergence.node->id);
  for (const NodeId id : involved) {
    const Flaw* flaw = audit.open_flaw(id, audit.last_snapshot());
    if (flaw != nullptr && audit.is_users(flaw->opened)) return cause_in(audit, *flaw);
  }
  return std::nullopt;
}

/// The writer may have misread the node, or the pass may have told it something that we do not understand.
Answer users_pass_touched_the_blobs_node(const BlobDeparts& seen, Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  const Node* node = seen.divergence.node;
  for (const LinkId link : links_back_from(audit.last_snapshot())) {
    if (!audit.is_users(link) || !touches(audit, link, node->id)) continue;
    return Cause{.link = link, .node = node, .suspects = {audit.step_id(link), writer_of(*node, audit)}};
  }
  return std::nullopt;
}

Answer the_nodes_visitor(const BlobDeparts& seen, Evidence& evidence) {
  const StepId writer = writer_of(*seen.divergence.node, *evidence.audit);
  if (evidence.audit->trace().steps[writer].kind != StepKind::serializer) return std::nullopt;
  return Cause{.step = writer, .node = seen.divergence.node};
}

Answer the_blobs_writer(const BlobDeparts& seen, Evidence& evidence) {
  return Cause{.step = evidence.audit->passes().at(0), .node = seen.divergence.node};
}

/// The emitter may only have believed a label that one of the user's passes had changed.
Answer a_pass_relabelled_the_weight(const WrongContents& seen, Evidence& evidence) {
  if (seen.of != WrongContents::Of::weights) return std::nullopt;
  const Node* weight = seen.tensors.front().node;
  for (const LinkId link : links_back_from(evidence.audit->last_snapshot())) {
    if (evidence.audit->is_users(link) && relabels(*evidence.audit, link, weight->id)) {
      return Cause{.link = link, .node = weight};
    }
  }
  return std::nullopt;
}

Answer stored_by_the_emitter(const WrongContents& seen, Evidence& /*evidence*/) {
  return Cause{.step = seen.emitted->map.step, .node = seen.tensors.front().node};
}

}  // namespace dimscope::rules
