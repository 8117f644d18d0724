#include "views/reports/report_explorer.hpp"

#include <algorithm>

#include "views/facts/finding_places.hpp"
#include "views/facts/pass_list.hpp"

namespace dimscope {
namespace {

bool is_shown(const Subject& subject, const Finding& finding) {
  return finding.severity != Severity::note && !is_elsewhere(subject, finding);
}

Marks marks_at(const Subject& subject, const Diagnosis& diagnosis, StepId step_id) {
  Marks marks;
  for (const Finding& finding : diagnosis.findings) {
    if (!is_shown(subject, finding) || (finding.step != step_id && step_id != subject.program_step())) continue;
    const MarkKind kind = finding.severity == Severity::error ? MarkKind::error : MarkKind::warning;
    const auto mark = [&](std::optional<NodeRef> node, std::string_view label) {
      const Located here = node ? subject.follow(*node, step_id) : Located{};
      if (here) add_mark(marks, here.node->id, {kind, std::string(label)});
    };
    const auto symptom = symptom_of(subject, finding);
    mark(symptom, name_of(finding.kind));
    mark(node_of(subject, finding), symptom ? "cause" : name_of(finding.kind));
  }
  return marks;
}

}  // namespace

page::Explorer explore(const Subject& subject, const Diagnosis& diagnosis) {
  page::Explorer explorer{.start = {subject.label(subject.opening_step())}};
  PassFilter filter;
  for (const Finding& finding : diagnosis.findings) {
    if (finding.step && !is_elsewhere(subject, finding)) filter.kept.insert(*finding.step);
  }
  for (const PassRow& row : list_passes(subject, filter)) {
    if (!row.is_stop && !filter.kept.contains(row.step_id)) continue;
    const GraphPtr before = subject.graph_before(row.step_id);
    explorer.stops.push_back({.title = subject.label(row.step_id),
                              .depth = row.depth,
                              .before = before && before->size() > 0 ? before : nullptr,
                              .after = subject.graph(row.step_id),
                              .marks = marks_at(subject, diagnosis, row.step_id)});
  }
  if (diagnosis.has_error()) explorer.start = spot_of(subject, diagnosis.findings.front()).value_or(explorer.start);
  return explorer;
}

std::optional<page::Spot> spot_of(const Subject& subject, const Finding& finding) {
  if (is_elsewhere(subject, finding)) return std::nullopt;
  const std::optional<NodeRef> node = node_of(subject, finding);
  const std::optional<StepId> step_id =
      finding.step ? finding.step : node.transform([](NodeRef at) { return at.step_id; });
  if (!step_id || !std::ranges::contains(subject.step_ids, *step_id)) return std::nullopt;
  const Located here = node ? subject.follow(*node, *step_id) : Located{};
  return page::Spot{subject.label(*step_id), here ? here.node->name : finding.node};
}

}  // namespace dimscope
