#include "views/state/pass_list.hpp"

#include <map>
#include <ranges>

#include "model/diff/diff.hpp"
#include "views/state/search.hpp"

namespace dimscope {
namespace {

std::optional<Stage> parent_of(const Subject& subject, Stage stage) {
  return subject.step(stage) != nullptr ? subject.step(stage)->parent : std::nullopt;
}

bool is_wanted(const Subject& subject, Stage stage, const PassFilter& filter) {
  if (!filter.query.empty()) return contains_words(subject.label(stage), filter.query);
  const Step* step = subject.step(stage);
  if (step == nullptr || filter.show_idle || filter.kept.contains(stage)) return true;
  // A backend's patterns go through passes too, but are no part of the user's model.
  return (step->changed || step->failure) && subject.document->trace->lanes[step->lane].kind != LaneKind::scratch;
}

}  // namespace

std::vector<PassRow> list_passes(const Subject& subject, const PassFilter& filter) {
  std::vector<PassRow> all(subject.program_stage() + 1);
  std::vector<bool> wanted(all.size());
  for (const Stage stage : subject.stages | std::views::reverse) {
    if (!wanted[stage] && !is_wanted(subject, stage, filter)) continue;
    wanted[stage] = true;
    const auto parent = parent_of(subject, stage);
    if (!parent) continue;
    wanted[*parent] = all[*parent].has_children = true;
    if (subject.step(*parent)->lane == subject.step(stage)->lane) all[*parent].is_stop = false;
  }

  std::vector<PassRow> rows;
  std::vector<bool> closed(all.size());
  for (const Stage stage : subject.stages) {
    PassRow& row = all[stage];
    const auto parent = parent_of(subject, stage);
    const bool hidden = parent && closed[*parent];
    closed[stage] = hidden || (filter.query.empty() && filter.collapsed.contains(stage));
    if (hidden || !wanted[stage]) continue;
    row.stage = stage;
    row.depth = parent ? all[*parent].depth + 1 : 0;
    row.is_stop = row.is_stop || closed[stage];
    rows.push_back(row);
  }
  return rows;
}

std::vector<ChangeCounts> count_changes(const Subject& subject, const std::stop_token& stop) {
  std::vector<ChangeCounts> counts(subject.program_stage());
  // A wrapper round a single pass has that pass's two graphs.
  std::map<std::pair<const Graph*, const Graph*>, Stage> counted_at;
  for (const Stage stage : subject.stages) {
    const Step* step = subject.step(stage);
    if (step == nullptr || !step->changed || step->kind == StepKind::stage || stop.stop_requested()) continue;
    const auto [earlier, is_new] = counted_at.try_emplace({step->before.get(), step->after.get()}, stage);
    if (!is_new) {
      counts[stage] = counts[earlier->second];
      continue;
    }
    const GraphDiff diff = diff_graphs(*step->before, *step->after);
    counts[stage] = {diff.count(ChangeKind::added), diff.count(ChangeKind::removed), diff.count(ChangeKind::changed)};
  }
  return counts;
}

}  // namespace dimscope
