#include "passes/accuracy/quantization_error.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/base/text.hpp"
#include "passes/diagnosis/detect/divergence.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

Finding quantization_note(Bisection& bisection, std::size_t link, std::size_t before, std::size_t after) {
  constexpr std::size_t most_listed = 40;
  const History& history = bisection.history();
  const NodeSamples exact = sample_nodes(bisection, before);
  const NodeSamples quantized = sample_nodes(bisection, after);
  std::vector<std::pair<double, const Node*>> errors;
  for (const NodePtr& node : history.state(after).nodes()) {
    if (node->kind != NodeKind::call || !exact.contains(node->id) || !quantized.contains(node->id)) continue;
    const double decibels = sqnr(quantized.at(node->id), exact.at(node->id));
    const Node* old = history.state(before).find(node->id);
    if (std::isfinite(decibels) && old != nullptr && !is_observer(*old)) errors.emplace_back(decibels, node.get());
  }
  Finding note{.kind = FindingKind::value_changed, .severity = Severity::note};
  note.message = fmt::format("{} quantizes the model", history.describe(link));
  if (!errors.empty()) {
    note.message +=
        fmt::format(": SQNR {:.1f} dB at its last node, {}", errors.back().first, errors.back().second->name);
  }
  std::ranges::stable_sort(errors, {}, [](const auto& error) { return error.first; });
  if (errors.size() > 1) {
    note.message += fmt::format("; lowest {:.1f} dB at {}", errors.front().first, errors.front().second->name);
  }
  history.blame(note, link, errors.empty() ? std::nullopt : std::optional(errors.front().second->id));
  for (std::size_t i = 0; i < std::min(errors.size(), most_listed); ++i) {
    note.consequences.push_back(fmt::format("{}: SQNR {:.1f} dB", errors[i].second->name, errors[i].first));
  }
  if (errors.size() > most_listed) {
    note.consequences.push_back(fmt::format("and {} with less error", errors.size() - most_listed));
  }
  return note;
}

}  // namespace

std::vector<Finding> quantization_notes(Bisection& bisection) {
  const std::vector<Checkpoint>& checkpoints = bisection.checkpoints();
  const auto is_graph = [&](std::optional<std::size_t> checkpoint) {
    return checkpoint && checkpoints[*checkpoint].kind == Checkpoint::Kind::snapshots;
  };
  std::vector<Finding> notes;
  for (std::size_t checkpoint = 1; checkpoint < checkpoints.size(); ++checkpoint) {
    if (!checkpoints[checkpoint].follows_quantization) continue;
    std::size_t after = checkpoint;
    while (after < checkpoints.size() && (!is_graph(after) || bisection.results(after).obstacle)) ++after;
    const std::optional<std::size_t> before = bisection.runnable(checkpoint - 1, 0);
    if (!is_graph(before) || after == checkpoints.size()) continue;
    notes.push_back(quantization_note(bisection, checkpoints[checkpoint].first_state - 1,
                                      checkpoints[*before].last_state, checkpoints[after].first_state));
  }
  return notes;
}

}  // namespace dimscope
