#include "passes/diagnosis/wording/phrases.hpp"

#include <algorithm>

namespace dimscope {
namespace {

std::string describe_edit(const SourceLine& line) {
  const bool is_named = !line.function.empty() && !line.function.starts_with('<');  // Not <module> or <lambda>.
  return is_named ? fmt::format("an edit by {}() outside any pass", line.function) : "an edit outside any pass";
}

void name_the_step(Finding& finding, const Trace& trace, StepId step) {
  finding.step = step;
  finding.pass = trace.steps[step].name;
  finding.pass_source = trace.steps[step].defined_at;
}

}  // namespace

std::string describe(const History& history, StepId id) {
  const Step& step = history.trace().steps[id];
  if (step.kind == StepKind::outside && !step.parent) return describe_edit(step.defined_at);
  if (step.kind == StepKind::stage || step.kind == StepKind::serializer) return step.name;
  if (step.lane != history.lane()) return describe(History(history.trace(), step.lane), id);
  const Lane& lane = history.trace().lanes[history.lane()];
  const std::vector<StepId>& passes = history.passes();
  const auto is_pass = [&](StepId other) { return history.trace().steps[other].kind != StepKind::serializer; };
  return fmt::format("{} (pass {} of {}{})", step.name, std::ranges::lower_bound(passes, id) - passes.begin() + 1,
                     std::ranges::count_if(passes, is_pass),
                     lane.kind == LaneKind::partition ? " in " + lane.name : "");
}

std::string describe(const History& history, LinkId link) { return describe(history, history.step_id(link)); }

std::string culprit(const Cause& cause, const History& history) {
  const bool is_certain = cause.suspects.empty() && cause.kind != CauseKind::ran_on_specs;
  return (is_certain ? "" : "most likely ") +
         describe(history, cause.link ? history.step_id(*cause.link) : cause.step.value());
}

std::string fixed_in(Release release) { return "fixed in " + describe(release); }

void point_at(Finding& finding, const Node& node) {
  finding.node = node.name;
  finding.node_id = node.id;
  if (finding.op.empty() && node.kind == NodeKind::call) finding.op = node.target;
  // A strict export of a bare nn.Sequential leaves only frames of torch's own tracer.
  if (node.source.known() && !node.source.file.starts_with("torch/_")) finding.source = node.source;
}

void point_at(Finding& finding, const History& history, LinkId link, const Node* node) {
  name_the_step(finding, history.trace(), history.step_id(link));
  const Node* left = node != nullptr ? history.after(link).find(node->id) : nullptr;
  if (left == nullptr) return;
  point_at(finding, *left);
  if (!finding.pass_source.known() && history.before(link).find(left->id) == nullptr) {
    finding.pass_source = left->made_at;
  }
}

void name_suspects(Finding& finding, const Cause& cause, const Trace& trace) {
  if (cause.suspects.empty()) return;
  for (const StepId step : cause.suspects) finding.suspects.push_back(trace.steps[step].name);
  std::optional<StepId> outer = trace.steps[cause.suspects.front()].parent;
  const auto is_inside = [&](StepId step) { return is_within(trace, step, *outer); };
  while (outer && !std::ranges::all_of(cause.suspects, is_inside)) outer = trace.steps[*outer].parent;
  finding.pass = outer ? trace.steps[*outer].name : "";
  finding.pass_source = {};
}

void attribute(Finding& finding, const Cause& cause, const Evidence& evidence) {
  finding.cause_kind = cause.kind;
  if (cause.link) return point_at(finding, *evidence.audit, *cause.link, cause.node);
  if (!cause.step) return;
  name_the_step(finding, evidence.audit->trace(), *cause.step);
  if (cause.node != nullptr) point_at(finding, *cause.node);
}

}  // namespace dimscope
