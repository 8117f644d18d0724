#include <algorithm>

#include "passes/diagnosis/blame/rules.hpp"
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
  return link ? Answer(Cause{.link = link, .is_proved = false}) : std::nullopt;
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
  return Cause{.step = seen.emitter, .is_proved = false};
}

Answer departs_for_bad_meta(const ProgramDeparts& /*seen*/, Evidence& evidence) {
  const Flaw* flaw = lasting_flaw(*evidence.audit);
  return flaw == nullptr ? std::nullopt : Answer(cause_in(*evidence.audit, *flaw));
}

Answer departs_after_users_pass(const ProgramDeparts& /*seen*/, Evidence& evidence) {
  return users_pass_over_specs(*evidence.audit);
}

/// A blob that we do not run cannot have made the difference.
Answer departs_in_a_delegate(const ProgramDeparts& seen, Evidence& evidence) {
  if (seen.emitted->method.delegates.empty()) return std::nullopt;
  const Trace& trace = evidence.audit->trace();
  for (const StepId id : trace.step_ids()) {
    const Step& step = trace.steps[id];
    const Backend* backend = step.kind == StepKind::backend ? find_backend(step.name) : nullptr;
    const bool is_run = backend != nullptr && backend->load != nullptr;
    if (is_run && trace.lanes[step.lane].parent == evidence.audit->lane()) return Cause{.step = id};
  }
  return std::nullopt;
}

Answer departs_by_the_emitter(const ProgramDeparts& seen, Evidence& /*evidence*/) {
  return Cause{.step = seen.emitted->map.step};
}

/// The graphs agree, and the blob does not: the writer misread the node, most likely for what a pass made of it.
Answer a_pass_touched_the_blobs_node(const BlobDeparts& seen, Evidence& evidence) {
  for (const LinkId link : links_back_from(evidence.audit->last_snapshot())) {
    if (touches(*evidence.audit, link, seen.divergence.node->id)) {
      return Cause{.link = link, .node = seen.divergence.node, .is_proved = false};
    }
  }
  return std::nullopt;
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
