#include "views/state/node_history.hpp"

#include <algorithm>

#include "runtime/contract/kernel.hpp"

namespace dimscope {
namespace {

std::optional<HistoryEntry> entry_for(const Subject& subject, NodeRef node, const Link& link) {
  if (link.before == link.after) return std::nullopt;
  const Located before = subject.follow_into(node, link.before);
  const Located after = subject.follow_into(node, link.after);
  if (before.node == after.node) return std::nullopt;
  if (!after) return HistoryEntry{link.step, ChangeKind::removed, before.node};
  const bool beside_its_origin = before && before.node->id != after.node->id && locate(link.after, before.node->id);
  if (!before || beside_its_origin) return HistoryEntry{link.step, ChangeKind::added, after.node};
  auto fields = diff_node(*before.node, *before.graph, *after.node, *after.graph);
  if (fields.empty()) return std::nullopt;
  return HistoryEntry{link.step, ChangeKind::changed, after.node, std::move(fields)};
}

}  // namespace

std::vector<HistoryEntry> history_of(const Subject& subject, NodeRef node, const std::stop_token& stop) {
  std::vector<HistoryEntry> entries;
  const Trace* trace = subject.document->trace.get();
  if (trace == nullptr) return entries;
  for (LaneId lane; lane < trace->lanes.size() && !stop.stop_requested(); ++lane) {
    for (const Link& link : trace->history(lane)) {
      if (!std::ranges::binary_search(subject.step_ids, link.step)) continue;
      if (auto entry = entry_for(subject, node, link)) entries.push_back(std::move(*entry));
    }
  }
  std::ranges::stable_sort(entries, {}, &HistoryEntry::step_id);
  return entries;
}

std::optional<std::vector<ContractLine>> contract_of(std::string_view op, const Target& target) {
  const Kernel* kernel = find_kernel(op);
  if (kernel == nullptr) return std::nullopt;
  std::vector<ContractLine> lines;
  for (const Guard& guard : kernel->guards) {
    if (guard.builds.include(target)) lines.push_back({"checks", guard.describe()});
  }
  for (const Assumption& assumption : kernel->assumes) {
    if (assumption.builds.include(target)) lines.push_back({"assumes", assumption.text});
  }
  for (const Quirk& quirk : kernel->quirks) {
    if (quirk.builds.include(target)) lines.push_back({"differs", std::string(quirk.text)});
  }
  return lines;
}

}  // namespace dimscope
