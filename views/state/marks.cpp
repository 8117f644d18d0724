#include "views/state/marks.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "model/base/text.hpp"
#include "passes/diagnosis/wording/accuracy_words.hpp"
#include "views/facts/delegation.hpp"
#include "views/facts/device_times.hpp"

namespace dimscope {
namespace {

std::string symptom_word(FindingKind kind) {
  switch (kind) {
    case FindingKind::kernel_refuses:
      return "refused";
    case FindingKind::silently_wrong:
      return "wrong";
    default:
      return std::string(name_of(kind));
  }
}

class Marker {
 public:
  explicit Marker(const StepScene& scene) : scene_(scene), subject_(scene.subject()) {}

  void mark(std::optional<NodeRef> node, MarkKind kind, std::string label) {
    if (!node) return;
    if (const Located here = subject_.follow(*node, scene_.step_id())) {
      add_mark(marks, here.node->id, {kind, std::move(label)});
    }
  }

  void mark(const Finding& finding) {
    if (finding.step && scene_.step_id() < *finding.step && !holds(*finding.step)) return;
    if (finding.severity == Severity::note) {
      if (finding.step == scene_.step_id()) mark(node_of(subject_, finding), MarkKind::note, "");
      return;
    }
    const MarkKind kind = finding.severity == Severity::error ? MarkKind::error : MarkKind::warning;
    const auto symptom = symptom_of(subject_, finding);
    mark(symptom, kind, symptom_word(finding.kind));
    mark(node_of(subject_, finding), kind, symptom && !finding.pass.empty() ? "cause" : symptom_word(finding.kind));
    if (finding.kind == FindingKind::missing_val && finding.step == scene_.step_id()) mark_nodes_without_val(kind);
    if (finding.severity != Severity::error) return;
    for (const Operand& operand : finding.operands) {
      if (operand.at_fault) mark(node_of(subject_, finding, operand), MarkKind::operand, operand.name);
    }
  }

  void mark_run(const SceneRequest& request) {
    if (request.run && request.run->state == Run::State::paused) {
      mark(subject_.node_of_instruction(request.run->position), MarkKind::current, "next");
    }
    if (subject_.method == nullptr || request.breakpoints == Breakpoints{}) return;
    for (std::size_t instruction = 0; instruction < subject_.method->instructions.size(); ++instruction) {
      if (!request.breakpoints.before(*subject_.method, instruction)) continue;
      mark(subject_.node_of_instruction(instruction), MarkKind::breakpoint, "");
    }
  }

  Marks marks;

 private:
  /// One finding stands for all the nodes that a pass left so, and names only the first.
  void mark_nodes_without_val(MarkKind kind) {
    if (subject_.step(scene_.step_id()) == nullptr) return;
    for (const NodePtr& node : scene_.graph->nodes()) {
      const NodeChange* change = scene_.change_of(node->id);
      if (change == nullptr || node->kind != NodeKind::call || node->val.present) continue;
      add_mark(marks, node->id, {kind, symptom_word(FindingKind::missing_val)});
    }
  }

  /// Whether the step in view is a call that `step` ran inside, and so shows what that step did.
  [[nodiscard]] bool holds(StepId step) const {
    std::optional<StepId> ancestor = step;
    while (ancestor && *ancestor > scene_.step_id()) ancestor = subject_.step(*ancestor)->parent;
    return ancestor == scene_.step_id();
  }

  const StepScene& scene_;
  const Subject& subject_;
};

/// Gives the instructions' amounts to the scene's nodes. Before it was decomposed, one node stood for several.
template <class AmountOf, class Combine>
std::unordered_map<NodeId, double> by_node(const StepScene& scene, AmountOf amount_of, Combine combine) {
  const Subject& subject = scene.subject();
  std::unordered_map<NodeId, double> amounts;
  const std::size_t count = subject.method != nullptr ? subject.method->instructions.size() : 0;
  for (std::size_t instruction = 0; instruction < count; ++instruction) {
    const double amount = amount_of(instruction);
    if (amount == 0) continue;
    const Located here = subject.follow(*subject.node_of_instruction(instruction), scene.step_id());
    if (here) amounts[here.node->id] = combine(amounts[here.node->id], amount);
  }
  return amounts;
}

std::vector<Measure> errors_of(const StepScene& scene) {
  const auto error_of = [&](std::size_t at) { return record_of(scene.request.run, at).largest_error; };
  const auto worse = [](double a, double b) { return std::isnan(b) ? b : std::max(a, b); };
  std::vector<Measure> measures;
  for (const auto& [node, error] : by_node(scene, error_of, worse)) {
    measures.push_back({node, error, fmt::format("±{:.2g}", error)});
  }
  return measures;
}

std::vector<Measure> times_of(const StepScene& scene) {
  const Subject& subject = scene.subject();
  const auto time_of = [&](std::size_t at) { return seconds_taken(subject, scene.request.run, at); };
  auto times = by_node(scene, time_of, std::plus());
  // On its own, an ETDump is drawn with a node for each call of its first run.
  if (const auto& dump = subject.document->etdump; dump && !dump->runs.empty()) {
    for (const auto& [node, call] : std::views::zip(scene.graph->nodes(), dump->runs.front().calls)) {
      times[node->id] = seconds_of(call);
    }
  }
  std::vector<Measure> measures;
  for (const auto& [node, seconds] : times) measures.push_back({node, seconds, format_seconds(seconds)});
  return measures;
}

/// With the reason for each node that was left outside.
Overlay partitions_of(const StepScene& scene, const GraphPalette& palette) {
  Overlay overlay = partition_overlay(*scene.graph);
  const Delegation delegation = delegation_of(scene.subject()).value_or(Delegation{});
  for (const LeftOut& each : delegation.left_out) {
    if (const Located here = scene.subject().follow({delegation.step, each.node->id}, scene.step_id())) {
      overlay.try_emplace(here.node->id, palette.card, 0, "left outside", "Not delegated: " + each.reason);
    }
  }
  return overlay;
}

/// A delegate call stands for many layers, and shows the best of them.
std::vector<Measure> gains_of(const StepScene& scene) {
  const AccuracyView* view = scene.request.accuracy.get();
  if (view == nullptr || !view->accuracy) return {};
  std::vector<Measure> measures;
  std::unordered_set<NodeId> seen;
  for (const LayerAccuracy& layer : view->accuracy->layers) {
    const Located here = scene.subject().follow(view->node_of(layer), scene.step_id());
    if (here && seen.insert(here.node->id).second) {
      measures.push_back({here.node->id, std::max(layer.gain, 0.0), gain_text(layer.gain)});
    }
  }
  return measures;
}

}  // namespace

Marks marks_for(const StepScene& scene) {
  Marker marker(scene);
  if (scene.request.diagnosis) {
    for (const Finding& finding : scene.request.diagnosis->findings) marker.mark(finding);
  }
  marker.mark_run(scene.request);
  return std::move(marker.marks);
}

Overlay overlay_for(const StepScene& scene) {
  const GraphPalette palette = graph_palette(scene.request.dark);
  switch (scene.request.overlay) {
    case OverlayKind::changes:
      return scene.diff ? change_overlay(*scene.diff, Side::after, palette) : Overlay{};
    case OverlayKind::error:
      return heat_overlay(errors_of(scene), palette);
    case OverlayKind::time:
      return heat_overlay(times_of(scene), palette);
    case OverlayKind::bytes:
      return bytes_overlay(*scene.graph, palette);
    case OverlayKind::partition:
      return partitions_of(scene, palette);
    case OverlayKind::gain:
      return heat_overlay(gains_of(scene), palette);
    default:
      return {};
  }
}

double seconds_taken(const Subject& subject, const RunViewPtr& run, std::size_t instruction) {
  return subject.device_seconds.empty() ? record_of(run, instruction).seconds : subject.device_seconds[instruction];
}

}  // namespace dimscope
