#include "passes/diagnosis/detect/symptom.hpp"

#include <algorithm>
#include <utility>

#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

std::vector<LinkId> links_that_compute_otherwise(const Bisection& bisection, SnapshotId from, SnapshotId to) {
  std::vector<LinkId> links;
  for (LinkId link = link_from(from); start_of(link) < to; ++link) {
    const bool is_export = bisection.history().step(link).kind == StepKind::exporter;
    if (!is_export && !bisection.meanings().is_kept_by(link)) links.push_back(link);
  }
  return links;
}

/// A pass that adds or removes quantization rounds differently on purpose.
bool is_plain_edit(const History& history, const ValuesPart& part, SnapshotId from, SnapshotId to) {
  return part.suspects.size() == 1 && !rounds_elsewhere(history.snapshot(from), history.snapshot(to));
}

/// A stock pass rebuilds nodes too freely for their counterparts to be known, so its results must show the change.
bool is_more_than_rounding(const History& history, const ValuesPart& part) {
  const std::optional<Divergence>& node = part.divergence;
  if (history.is_users(part.suspects.front())) {
    return node && node->is_edited && node->sqnr && exceeds_requantization(*node->sqnr);
  }
  const Disagreement& result = part.change.disagreement;
  return result.actual && exceeds_requantization(sqnr(sample_of(*result.actual), sample_of(result.expected)));
}

/// A backend that lacks wide types narrows a model's outputs before it quantizes or partitions it.
bool prepares_for_backend(const Trace& trace, std::optional<StepId> step) {
  while (step && trace.steps[*step].kind != StepKind::quantizer && trace.steps[*step].kind != StepKind::partitioner) {
    step = trace.steps[*step].parent;
  }
  return step.has_value();
}

std::optional<WrongContents> if_any(WrongContents::Of of, std::vector<TrueContents> tensors, const Emitted& emitted) {
  if (tensors.empty()) return std::nullopt;
  return WrongContents{of, std::move(tensors), &emitted};
}

}  // namespace

Symptom symptom_of_failure(const History& history, StepId step) {
  if (history.trace().steps[step].wrote_invalid_program) return InvalidProgram{step};
  StepRaised raised{step};
  for (const LinkId link : history.links()) {
    const StepId other = history.step_id(link);
    if (other < step || (other != step && is_within(history.trace(), other, step))) raised.given = end_of(link);
  }
  return raised;
}

std::optional<Symptom> symptom_of_change(const Audit& audit, Bisection& bisection, const ValueChange& change,
                                         const Emitted* emitted) {
  const Checkpoint& from = bisection.checkpoints()[change.from];
  const Checkpoint& to = bisection.checkpoints()[change.to];
  ValuesPart part{.change = change,
                  .first = std::min(link_from(from.last), link_into(audit.last_snapshot())),
                  .suspects = links_that_compute_otherwise(bisection, from.last, to.first)};
  if (to.kind == Checkpoint::Kind::program) {
    std::optional<WrongContents> stored = wrong_weights(audit, *emitted, Constants::all);
    if (!stored) stored = wrong_initial_values(audit, *emitted);
    if (stored) stored->change = change;
    if (stored) return *std::move(stored);
    if (part.suspects.empty()) return ProgramDeparts{change, emitted};
  }
  if (change.may_be_rounding && !is_plain_edit(audit, part, from.last, to.first)) return std::nullopt;
  if (part.suspects.empty()) return part;
  if (change.is_only_of_dtype && prepares_for_backend(audit.trace(), audit.step_id(part.suspects.front()))) {
    return std::nullopt;
  }

  if (from.kind == Checkpoint::Kind::snapshots && to.kind == Checkpoint::Kind::snapshots) {
    part.divergence = find_divergence(bisection, change, from.last, to.first);
  }
  if (change.may_be_rounding && !is_more_than_rounding(audit, part)) return std::nullopt;
  if (part.suspects.size() > 1) part.obstacle = bisection.results(change.from.next()).obstacle;
  return part;
}

std::optional<DrawLost> lost_draw(const History& history) {
  if (random_draws(history.snapshot(history.last_snapshot())).size() >= random_draws(history.first_graph()).size()) {
    return std::nullopt;
  }
  for (const LinkId link : history.links()) {
    if (history.is_idle(link)) continue;
    const std::vector<const Node*> before = random_draws(history.snapshot(start_of(link)));
    const std::vector<const Node*> after = random_draws(history.snapshot(end_of(link)));
    const auto is_lost = [&](const Node* draw) { return !std::ranges::contains(after, draw->id, &Node::id); };
    const auto lost = std::ranges::find_if(before, is_lost);
    if (after.size() < before.size() && lost != before.end()) return DrawLost{link, *lost};
  }
  return std::nullopt;
}

std::optional<WrongContents> wrong_weights(const Audit& audit, const Emitted& emitted, Constants which) {
  return if_any(WrongContents::Of::weights, misstored_constants(audit, emitted, which), emitted);
}

std::optional<WrongContents> wrong_initial_values(const Audit& audit, const Emitted& emitted) {
  return if_any(WrongContents::Of::initial_values, lost_initial_values(audit, emitted), emitted);
}

}  // namespace dimscope
