#include "passes/diagnosis/value_findings.hpp"

#include <unordered_map>

#include "passes/diagnosis/explain.hpp"

namespace dimscope {
namespace {

/// The two snapshots between which a change happened.
struct Span {
  SnapshotId before;
  SnapshotId after;
};

/// Says so unless the chain of checkpoints that we could compare reaches from the first to the last.
std::optional<Observation> unchecked_ends(Bisection& bisection) {
  const CheckpointId last = bisection.last_checkpoint();
  for (const CheckpointId end : {CheckpointId(), last}) {
    // What stops the program's own run is among that run's findings.
    const bool is_program = bisection.checkpoints()[end].kind == Checkpoint::Kind::program;
    const Evaluation& results =
        bisection.results(is_program && bisection.results(end).obstacle && end > 0 ? end.previous() : end);
    if (!results.obstacle) continue;
    return left_unchecked(results.unchecked.empty() ? unchecked::passes : results.unchecked,
                          fmt::format("we cannot tell whether the {} passes keep the model's results: {}",
                                      end == 0 ? "first" : "last", *results.obstacle));
  }
  return std::nullopt;
}

/// Drops each pair of findings in which the later pass gives a node back what the earlier one took from it. A third
/// pass has changed the results between them, or the search would have seen the pair cancel.
void drop_restored_edits(const History& history, std::vector<Finding>& findings, const std::vector<Span>& spans) {
  std::unordered_map<NodeId, std::size_t> first_edit;
  std::vector<bool> is_dropped(findings.size());
  std::size_t left = findings.size();
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (!findings[i].node_id) continue;
    const auto [earlier, is_first] = first_edit.try_emplace(*findings[i].node_id, i);
    if (is_first || left <= 2) continue;
    const Node* original = history.flat(spans[earlier->second].before).find(earlier->first);
    const Node* edited = history.flat(spans[earlier->second].after).find(earlier->first);
    const Node* restored = history.flat(spans[i].after).find(earlier->first);
    const auto is_original = [&](const Node* node) {
      return node != nullptr && node->target == original->target && node->args == original->args;
    };
    if (original == nullptr || is_original(edited) || !is_original(restored)) continue;
    is_dropped[i] = is_dropped[earlier->second] = true;
    left -= 2;
    first_edit.erase(earlier);
  }
  std::erase_if(findings, [&](const Finding& finding) { return is_dropped[&finding - findings.data()]; });
}

}  // namespace

std::vector<Finding> value_findings(const Audit& audit, Bisection& bisection, const std::vector<ValueChange>& changes,
                                    const Emitted* emitted) {
  const std::vector<Checkpoint>& checkpoints = bisection.checkpoints();
  std::vector<Finding> findings;
  std::vector<Span> spans;
  for (const ValueChange& change : changes) {
    const std::optional<Symptom> symptom = symptom_of_change(audit, bisection, change, emitted);
    if (!symptom) continue;
    findings.push_back(explain(*symptom, audit));
    spans.push_back({checkpoints[change.from].last, checkpoints[change.to].first});
  }
  drop_restored_edits(audit, findings, spans);

  const auto doubts_export = [](const Finding& one) {
    return one.cause_kind == CauseKind::exporter && !changes_values(one);
  };
  if (std::ranges::any_of(findings, doubts_export)) {
    findings.push_back(
        {left_unchecked(unchecked::passes, "we cannot tell whether the export keeps the model's results")});
  }
  if (auto gap = checkpoints.empty() ? std::nullopt : unchecked_ends(bisection)) findings.push_back({*std::move(gap)});
  return findings;
}

}  // namespace dimscope
