#include "views/facts/pass_list.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/base/text.hpp"
#include "model/diff/diff.hpp"
#include "passes/snapshots/history.hpp"

namespace dimscope {
namespace {

std::optional<StepId> parent_of(const Subject& subject, StepId step_id) {
  return subject.step(step_id) != nullptr ? subject.step(step_id)->parent : std::nullopt;
}

bool is_wanted(const Subject& subject, StepId step_id, const PassFilter& filter) {
  if (!filter.query.empty()) return contains_words(subject.label(step_id), filter.query);
  const Step* step = subject.step(step_id);
  if (step == nullptr || filter.show_idle || filter.kept.contains(step_id)) return true;
  // A backend's patterns go through passes too, but are no part of the user's model.
  return (step->changed || step->failure) && subject.document->trace->lanes[step->lane].kind != LaneKind::scratch;
}

bool holds_kept(const Subject& subject, StepId partition, const PassFilter& filter) {
  return std::ranges::any_of(filter.kept, [&](StepId kept) {
    return subject.step(kept) != nullptr && is_within(*subject.document->trace, kept, partition);
  });
}

/// Takes out of `wanted` each partition that has the operators of an earlier one, and counts it in that one's row.
void fold_alike(const Subject& subject, const PassFilter& filter, std::vector<bool>& wanted,
                std::vector<PassRow>& rows) {
  std::map<std::vector<std::string_view>, StepId> first_with;
  for (const StepId step_id : subject.step_ids) {
    const Step* step = subject.step(step_id);
    if (step == nullptr || step->kind != StepKind::backend || !wanted[step_id]) continue;
    std::vector<std::string_view> operators{step->name};
    for (const NodePtr& node : step->before->nodes()) {
      if (node->kind == NodeKind::call) operators.push_back(node->target);
    }
    const auto [first, is_new] = first_with.try_emplace(std::move(operators), step_id);
    if (is_new || holds_kept(subject, step_id, filter)) continue;
    wanted[step_id] = false;
    ++rows[first->second].alike;
  }
}

}  // namespace

std::vector<PassRow> list_passes(const Subject& subject, const PassFilter& filter) {
  std::vector<PassRow> all(subject.program_step() + 1);
  std::vector<bool> wanted(all.size());
  for (const StepId step_id : subject.step_ids | std::views::reverse) {
    if (!wanted[step_id] && !is_wanted(subject, step_id, filter)) continue;
    wanted[step_id] = true;
    const auto parent = parent_of(subject, step_id);
    if (!parent) continue;
    wanted[*parent] = all[*parent].has_children = true;
    if (subject.step(*parent)->lane == subject.step(step_id)->lane) all[*parent].is_stop = false;
  }

  if (!filter.shows_alike && filter.query.empty()) fold_alike(subject, filter, wanted, all);

  std::vector<PassRow> rows;
  std::vector<bool> closed(all.size());
  for (const StepId step_id : subject.step_ids) {
    PassRow& row = all[step_id];
    const auto parent = parent_of(subject, step_id);
    const bool hidden = parent && closed[*parent];
    closed[step_id] = hidden || !wanted[step_id] || (filter.query.empty() && filter.collapsed.contains(step_id));
    if (hidden || !wanted[step_id]) continue;
    row.step_id = step_id;
    row.depth = parent ? all[*parent].depth + 1 : 0;
    row.is_stop = row.is_stop || closed[step_id];
    rows.push_back(row);
  }
  return rows;
}

std::vector<ChangeCounts> count_changes(const Subject& subject, const std::stop_token& stop) {
  std::vector<ChangeCounts> counts(subject.program_step());
  // A wrapper round a single pass has that pass's two graphs.
  std::map<std::pair<const Graph*, const Graph*>, StepId> counted_at;
  for (const StepId step_id : subject.step_ids) {
    const Step* step = subject.step(step_id);
    if (step == nullptr || !step->changed || step->kind == StepKind::stage || stop.stop_requested()) continue;
    const auto [earlier, is_new] = counted_at.try_emplace({step->before.get(), step->after.get()}, step_id);
    if (!is_new) {
      counts[step_id] = counts[earlier->second];
      continue;
    }
    const GraphDiff diff = diff_graphs(*step->before, *step->after);
    const auto count = [&](ChangeKind kind) -> std::size_t {
      return std::ranges::count_if(diff.changes,
                                   [&](const NodeChange& change) { return change.kind == kind && is_telling(change); });
    };
    counts[step_id] = {count(ChangeKind::added), count(ChangeKind::removed), count(ChangeKind::changed)};
  }
  return counts;
}

}  // namespace dimscope
