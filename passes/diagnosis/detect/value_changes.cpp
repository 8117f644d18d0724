#include "passes/diagnosis/detect/value_changes.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "model/base/text.hpp"
#include "passes/diagnosis/detect/divergence.hpp"
#include "passes/diagnosis/wording/flaw_words.hpp"
#include "runtime/backends/backend.hpp"

namespace dimscope {
namespace {

/// The two states between which a change happened.
struct Span {
  std::size_t before = 0;
  std::size_t after = 0;
};

std::string describe(const ValueChange& change) {
  const Disagreement& result = change.disagreement;
  if (!result.actual) return fmt::format("{} is gone", result.name);
  return fmt::format("{} has {}", result.name, describe_difference(*result.actual, result.expected, change.tolerance));
}

/// A wrong val that an earlier pass of the user's left near the node, and that the link may have trusted.
const Defect* misleading_val(const Audit& audit, std::size_t link, const Divergence& divergence) {
  const Node* old = audit.state(link).find(divergence.node);
  if (old == nullptr) return nullptr;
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
    if (change_.may_be_rounding && !is_users_plain_edit()) return {};
    if (suspects_.empty()) return of_export();
    const bool has_graphs = from_.kind == Checkpoint::Kind::snapshots && to_.kind == Checkpoint::Kind::snapshots;
    const std::optional<Divergence> divergence =
        has_graphs ? find_divergence(bisection_, change_, from_.last_state, to_.first_state) : std::nullopt;
    const bool is_clear =
        divergence && divergence->is_edited && divergence->sqnr && exceeds_requantization(*divergence->sqnr);
    if (change_.may_be_rounding && !is_clear) return {};
    return {of_passes(divergence)};
  }

 private:
  /// A pass that adds, fuses or removes quantization rounds differently on purpose.
  [[nodiscard]] bool is_users_plain_edit() const {
    return suspects_.size() == 1 && audit_.is_users(suspects_.front()) &&
           count_quantized(audit_.snapshot(from_.last_state)) == count_quantized(audit_.snapshot(to_.first_state));
  }

  /// Other values may be our kernels' misreading of the model. Other sizes are the export's: the graph declares them.
  [[nodiscard]] std::vector<Finding> of_export() const {
    Finding finding{.kind = FindingKind::value_changed};
    finding.message = "the exported graph, run on our kernels, does not give PyTorch's results: " + describe(change_);
    finding.cause = "the model may keep state or branch on data in a way that the export does not capture";
    finding.next = "compare exported.module() with the model; later passes are held against the exported graph";
    audit_.blame(finding, std::min(from_.last_state, audit_.link_count() - 1));
    const Disagreement& result = change_.disagreement;
    if (result.actual && result.actual->sizes != result.expected.sizes) {
      finding.severity = Severity::error;
      finding.cause = "the export gave the result other sizes than PyTorch's own kernels do";
      return {finding};
    }
    return {finding,
            unchecked_finding(unchecked::passes, "we cannot tell whether the export keeps the model's results")};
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
    // No other backend's blob is run, so no other can have made the difference.
    const auto backend = std::ranges::find_if(steps, [&](const Step& step) {
      return step.kind == StepKind::backend && find_backend(step.name) != nullptr &&
             audit_.trace().lanes[step.lane].parent == audit_.lane();
    });
    const bool is_delegated = backend != steps.end() && !emitted.method.delegates.empty();
    blame_step(finding, audit_.trace(), is_delegated ? backend - steps.begin() : emitted.map.step);
    if (!is_delegated) {
      finding.cause = fmt::format("{} wrote something else than the graph says", finding.pass);
      finding.next = "report it to ExecuTorch with this trace";
      return finding;
    }
    finding.cause =
        fmt::format("{} compiled a partition into something else; we cannot tell in which of its passes", finding.pass);
    finding.next = "compile without the partitioner, or with fewer operators in it, to find the one at fault";
    return finding;
  }

  Finding of_passes(const std::optional<Divergence>& divergence) {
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
    if (change_.is_absent_from_program) {
      finding.severity = Severity::warning;
      finding.consequences.emplace_back("this program still computes as before; with another backend it may not");
    }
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
    const Defect* defect = misleading_val(audit_, link, divergence);
    if (defect == nullptr) return;
    if (audit_.is_users(link)) {
      finding.cause += fmt::format("; it may have trusted the stale val that {} left", audit_.describe(defect->opened));
      return;
    }
    // A stock pass that trusts a wrong val, to drop a cast or to fold a size, only reveals the pass that left it.
    finding.consequences.push_back(finding.cause);
    blame_defect(finding, audit_, *defect);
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
    // What stops the program's own run is among that run's findings.
    const bool is_program = bisection.checkpoints()[end].kind == Checkpoint::Kind::program;
    const Evaluation& results =
        bisection.results(is_program && bisection.results(end).obstacle && end > 0 ? end - 1 : end);
    if (!results.obstacle) continue;
    return unchecked_finding(results.unchecked.empty() ? unchecked::passes : results.unchecked,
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
    const Node* original = history.state(spans[earlier->second].before).find(earlier->first);
    const Node* edited = history.state(spans[earlier->second].after).find(earlier->first);
    const Node* restored = history.state(spans[i].after).find(earlier->first);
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

std::vector<Finding> value_findings(const Audit& audit, Bisection& bisection, const Emitted* emitted) {
  std::vector<Finding> findings;
  if (bisection.checkpoints().empty()) return findings;
  const std::vector<Checkpoint>& checkpoints = bisection.checkpoints();
  std::vector<Span> spans;
  for (const ValueChange& change : bisection.changes()) {
    std::ranges::move(ChangeReport(audit, bisection, change).findings(emitted), std::back_inserter(findings));
    spans.resize(findings.size(), {checkpoints[change.from].last_state, checkpoints[change.to].first_state});
  }
  drop_restored_edits(audit, findings, spans);
  if (std::optional<Finding> gap = unchecked_ends(bisection)) findings.push_back(*std::move(gap));
  return findings;
}

bool changes_values(const Finding& finding) {
  return finding.kind == FindingKind::value_changed && finding.severity == Severity::error;
}

}  // namespace dimscope
