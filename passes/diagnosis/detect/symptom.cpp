#include "passes/diagnosis/detect/symptom.hpp"

#include <utility>

namespace dimscope {
namespace {

std::vector<LinkId> links_that_compute_otherwise(const History& history, SnapshotId from, SnapshotId to) {
  std::vector<LinkId> links;
  for (LinkId link = link_from(from); start_of(link) < to; ++link) {
    const bool is_export = history.step(link).kind == StepKind::exporter;
    if (!is_export && !compute_alike(history.snapshot(start_of(link)), history.snapshot(end_of(link)))) {
      links.push_back(link);
    }
  }
  return links;
}

/// A pass that adds, fuses or removes quantization rounds differently on purpose.
bool is_users_plain_edit(const History& history, const ValuesPart& part, SnapshotId from, SnapshotId to) {
  return part.suspects.size() == 1 && history.is_users(part.suspects.front()) &&
         count_quantized(history.snapshot(from)) == count_quantized(history.snapshot(to));
}

bool is_more_than_rounding(const std::optional<Divergence>& divergence) {
  return divergence && divergence->is_edited && divergence->sqnr && exceeds_requantization(*divergence->sqnr);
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
                  .suspects = links_that_compute_otherwise(audit, from.last, to.first)};
  if (to.kind == Checkpoint::Kind::program) {
    std::optional<WrongContents> stored = wrong_weights(audit, *emitted, Constants::all);
    if (!stored) stored = wrong_initial_values(audit, *emitted);
    if (stored) stored->change = change;
    if (stored) return *std::move(stored);
    if (part.suspects.empty()) return ProgramDeparts{change, emitted};
  }
  if (change.may_be_rounding && !is_users_plain_edit(audit, part, from.last, to.first)) return std::nullopt;
  if (part.suspects.empty()) return part;

  if (from.kind == Checkpoint::Kind::snapshots && to.kind == Checkpoint::Kind::snapshots) {
    part.divergence = find_divergence(bisection, change, from.last, to.first);
  }
  if (change.may_be_rounding && !is_more_than_rounding(part.divergence)) return std::nullopt;
  if (part.suspects.size() > 1) part.obstacle = bisection.results(change.from.next()).obstacle;
  return part;
}

std::optional<WrongContents> wrong_weights(const Audit& audit, const Emitted& emitted, Constants which) {
  return if_any(WrongContents::Of::weights, misstored_constants(audit, emitted, which), emitted);
}

std::optional<WrongContents> wrong_initial_values(const Audit& audit, const Emitted& emitted) {
  return if_any(WrongContents::Of::initial_values, lost_initial_values(audit, emitted), emitted);
}

}  // namespace dimscope
