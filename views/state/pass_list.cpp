#include "views/state/pass_list.hpp"

#include <map>
#include <ranges>

#include "model/diff/diff.hpp"
#include "views/state/search.hpp"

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

  std::vector<PassRow> rows;
  std::vector<bool> closed(all.size());
  for (const StepId step_id : subject.step_ids) {
    PassRow& row = all[step_id];
    const auto parent = parent_of(subject, step_id);
    const bool hidden = parent && closed[*parent];
    closed[step_id] = hidden || (filter.query.empty() && filter.collapsed.contains(step_id));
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
    counts[step_id] = {diff.count(ChangeKind::added), diff.count(ChangeKind::removed), diff.count(ChangeKind::changed)};
  }
  return counts;
}

}  // namespace dimscope
