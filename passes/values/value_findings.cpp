#include "passes/values/value_findings.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "model/text.hpp"
#include "passes/checks/graph_findings.hpp"
#include "passes/values/divergence.hpp"
#include "passes/values/graph_traits.hpp"

namespace dimscope {
namespace {

std::string describe(const ValueChange& change) {
  const Disagreement& result = change.disagreement;
  if (!result.actual) return fmt::format("{} is gone", result.name);
  return fmt::format("{} has {}", result.name, describe_difference(*result.actual, result.expected, change.tolerance));
}

/// A stock pass that trusts a wrong val, to drop a cast or to fold a size, only reveals the pass that left it.
const Defect* misleading_val(const Audit& audit, std::size_t link, const Divergence& divergence) {
  const Node* old = audit.state(link).find(divergence.node);
  if (audit.is_users(link) || old == nullptr) return nullptr;
  std::vector<NodeId> nearby = old->inputs();
  for (const NodeId input : old->inputs()) {
    if (const Node* node = audit.state(link).find(input)) std::ranges::copy(node->inputs(), std::back_inserter(nearby));
  }
  for (const NodeId id : nearby) {
    const Defect* defect = audit.open_defect(id, link);
    if (defect != nullptr && defect->flaw == Flaw::stale_val && audit.is_users(defect->opened)) return defect;
  }
  return nullptr;
}

/// Wrong metadata that the emitter or a backend was given.
const Defect* lasting_defect(const Audit& audit) {
  for (const NodePtr& node : audit.state(audit.last_state()).nodes()) {
    if (const Defect* defect = audit.open_defect(node->id, audit.last_state())) return defect;
    if (const Defect* defect = audit.delegated_defect(*node)) return defect;
  }
  return nullptr;
}

class ChangeReport {
 public:
  ChangeReport(const Audit& audit, Bisection& bisection, const ValueChange& change)
      : audit_(audit),
        bisection_(bisection),
        change_(change),
        from_(bisection.checkpoints()[change.from]),
        to_(bisection.checkpoints()[change.to]) {
    for (std::size_t link = from_.last_state; link < to_.first_state; ++link) {
      const bool is_export = audit.step(link).kind == StepKind::exporter;
      if (!is_export && !compute_alike(audit.snapshot(link), audit.snapshot(link + 1))) suspects_.push_back(link);
    }
  }

  std::vector<Finding> findings(const Emitted* emitted) {
    if (to_.kind == Checkpoint::Kind::program) {
      std::vector<Finding> stored = check_stored_constants(audit_, *emitted, Constants::all);
      if (stored.empty()) stored = check_initial_state(audit_, *emitted);
      for (Finding& finding : stored) finding.consequences.insert(finding.consequences.begin(), describe(change_));
      if (!stored.empty()) return stored;
      if (suspects_.empty()) return {of_program(*emitted)};
    }
    return {suspects_.empty() ? of_export() : of_passes()};
  }

 private:
  /// Either the export or our kernels misread the model, and we cannot tell which.
  [[nodiscard]] Finding of_export() const {
    Finding finding{.kind = FindingKind::value_changed};
    finding.message = "the exported graph, run on our kernels, does not give PyTorch's results: " + describe(change_);
    finding.cause = "the model may keep state or branch on data in a way that the export does not capture";
    finding.next = "compare exported.module() with the model; later passes are held against the exported graph";
    audit_.blame(finding, std::min(from_.last_state, audit_.link_count() - 1));
    return finding;
  }

  [[nodiscard]] Finding of_program(const Emitted& emitted) const {
    Finding finding{.kind = FindingKind::value_changed, .severity = Severity::error};
    finding.message = "the program does not compute what its last graph does: " + describe(change_);
    if (const Defect* defect = lasting_defect(audit_)) {
      blame_defect(finding, audit_, *defect);
      return finding;
    }
    if (const std::optional<std::size_t> link = audit_.users_pass_over_specs()) {
      audit_.blame(finding, *link);
      finding.cause = fmt::format("most likely {}, which ran on the specs that the program is written from",
                                  audit_.describe(*link));
      finding.next = "give each tensor a spec of its own, or leave the pass out";
      return finding;
    }
    const auto& steps = audit_.trace().steps;
    const auto backend = std::ranges::find_if(steps, [&](const Step& step) {
      return step.kind == StepKind::backend && audit_.trace().lanes[step.lane].parent == audit_.lane();
    });
    const bool is_delegated = backend != steps.end() && !emitted.method.delegates.empty();
    blame_step(finding, audit_.trace(), is_delegated ? backend - steps.begin() : emitted.map.step);
    finding.cause = is_delegated ? fmt::format("{} compiled a partition into something else", finding.pass)
                                 : fmt::format("{} wrote something else than the graph says", finding.pass);
    finding.next = is_delegated
                       ? "compile without the partitioner, or with fewer operators in it, to find the one at fault"
                       : "report it to ExecuTorch with this trace";
    return finding;
  }

  Finding of_passes() {
    const bool has_graphs = from_.kind == Checkpoint::Kind::snapshots && to_.kind == Checkpoint::Kind::snapshots;
    const std::optional<Divergence> divergence =
        has_graphs ? find_divergence(bisection_, change_, from_.last_state, to_.first_state) : std::nullopt;
    const std::size_t link = likeliest_suspect(divergence);
    Finding finding{.kind = FindingKind::value_changed, .severity = Severity::error};
    finding.message = fmt::format(
        "the graph computes something else after {}: {}",
        suspects_.size() == 1 ? audit_.describe(link) : "one of " + counted(suspects_.size(), "pass", "passes"),
        describe(change_));
    finding.next = audit_.is_users(link)
                       ? "correct the pass, or leave it out"
                       : "avoid this construct in the model, and report it to ExecuTorch with this trace";
    audit_.blame(finding, link);
    finding.cause = fmt::format("{} changed the graph", audit_.describe(link));
    if (divergence) name_the_node(finding, link, *divergence);
    if (suspects_.size() > 1) finding.cause = fmt::format("{}; most likely {}", range_of_suspects(), finding.cause);
    return finding;
  }

  /// One that edited the node at which the results part, and one of the user's before a stock pass.
  [[nodiscard]] std::size_t likeliest_suspect(const std::optional<Divergence>& divergence) const {
    return std::ranges::max(suspects_, {}, [&](std::size_t link) {
      const Node* before = divergence ? audit_.state(link).find(divergence->node) : nullptr;
      const Node* after = divergence ? audit_.state(link + 1).find(divergence->node) : nullptr;
      const bool edits_it = after != nullptr && (before == nullptr || !same_operation(*before, *after) ||
                                                 before->inputs() != after->inputs());

      const bool is_plain_edit =
          edits_it && before != nullptr && std::ranges::is_permutation(before->inputs(), after->inputs());
      return std::tuple(audit_.is_users(link), is_plain_edit, edits_it);
    });
  }

  std::string range_of_suspects() {
    std::vector<std::string> names;
    for (const std::size_t link : suspects_) names.push_back(audit_.describe(link));
    const Evaluation& between = bisection_.results(change_.from + 1);
    return fmt::format("any of {}; we cannot run the snapshots between them ({})", some_of(names),
                       between.obstacle.value_or("no graph"));
  }

  void name_the_node(Finding& finding, std::size_t link, const Divergence& divergence) const {
    finding.cause = fmt::format("{} {}", audit_.describe(link), divergence.edit);
    if (!divergence.difference.empty()) finding.cause += "; the result has " + divergence.difference;
    audit_.blame(finding, link, divergence.node);
    if (const Defect* defect = misleading_val(audit_, link, divergence)) {
      finding.consequences.push_back(finding.cause);
      blame_defect(finding, audit_, *defect);
    }
  }

  const Audit& audit_;
  Bisection& bisection_;
  const ValueChange& change_;
  const Checkpoint& from_;
  const Checkpoint& to_;
  std::vector<std::size_t> suspects_;  ///< The links between the two checkpoints that change what the graph says.
};

/// Says so unless the chain of checkpoints that we could compare reaches from the first to the last.
std::optional<Finding> unchecked_ends(Bisection& bisection) {
  const std::size_t last = bisection.checkpoints().size() - 1;
  for (const std::size_t end : {std::size_t{0}, last}) {
    const std::optional<std::string>& obstacle = bisection.results(end).obstacle;
    // What stops the program's own run is among that run's findings.
    const bool is_program = bisection.checkpoints()[end].kind == Checkpoint::Kind::program;
    const auto& reason = is_program && obstacle && end > 0 ? bisection.results(end - 1).obstacle : obstacle;
    if (!reason) continue;
    return Finding{.kind = FindingKind::unchecked,
                   .message = fmt::format("we cannot tell whether the {} passes keep the model's results: {}",
                                          end == 0 ? "first" : "last", *reason)};
  }
  return std::nullopt;
}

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

std::vector<Finding> value_findings(const Audit& audit, Bisection& bisection, const Emitted* emitted) {
  std::vector<Finding> findings;
  if (bisection.checkpoints().empty()) return findings;
  for (const ValueChange& change : bisection.changes()) {
    std::ranges::move(ChangeReport(audit, bisection, change).findings(emitted), std::back_inserter(findings));
  }
  if (std::optional<Finding> gap = unchecked_ends(bisection)) findings.push_back(*std::move(gap));
  return findings;
}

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
