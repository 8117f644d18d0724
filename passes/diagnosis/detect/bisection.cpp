#include "passes/diagnosis/detect/bisection.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "passes/snapshots/graph_traits.hpp"
#include "passes/snapshots/trial_inputs.hpp"

namespace dimscope {
namespace {

bool has_delegate(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const NodePtr& node) { return node->target == targets::delegate; });
}

SnapshotId snapshot_after_write_back(const History& history) {
  LinkId link;
  while (link < history.link_count() && history.step(link).name != "insert_write_back_for_buffers_pass") ++link;
  return end_of(link);
}

}  // namespace

Bisection::Bisection(const History& history, const Trial& trial, EvaluationHooks hooks)
    : history_(history),
      meanings_(history),
      caller_(history),
      trial_(trial),
      hooks_(std::move(hooks)),
      writes_back_from_(snapshot_after_write_back(history)) {
  bool is_quantized = false;
  for (const SnapshotId at : history.snapshots()) {
    if (history.snapshot(at).size() > 0) add_snapshot(at, is_quantized);
  }
  if (trial.run_program) {
    checkpoints_.push_back({Checkpoint::Kind::program, history.last_snapshot(), history.last_snapshot(),
                            checkpoints_.empty() ? 0 : checkpoints_.back().output_count});
  }
  results_.resize(checkpoints_.size());
}

void Bisection::add_snapshot(SnapshotId at, bool& is_quantized) {
  const Graph& graph = history_.snapshot(at);
  const bool is_first = checkpoints_.empty();
  // The export of a training graph adds the gradients to the results.
  const bool is_export = at > 0 && history_.step(link_into(at)).kind == StepKind::exporter;
  const std::size_t outputs = is_first || is_export ? count_user_outputs(graph) : checkpoints_.back().output_count;
  const Example* example = at == 0 ? nullptr : history_.step(link_into(at)).example.get();
  if (example != nullptr && !example->results.empty() && same_arrays(example->inputs, trial_.inputs)) {
    checkpoints_.push_back({Checkpoint::Kind::pytorch, at.previous(), at.previous(), outputs});
  } else if (!is_first && meanings_.is_kept_by(link_into(at))) {
    checkpoints_.back().last = at;
    return;
  }
  const std::size_t count = count_quantized(graph);
  const bool is_on_purpose = !is_first && (!is_quantized || history_.step(link_into(at)).kind == StepKind::quantizer);
  checkpoints_.push_back(
      {.first = at,
       .last = at,
       .output_count = outputs,
       .follows_quantization = is_on_purpose && count > count_quantized(history_.snapshot(at.previous()))});
  is_quantized = is_quantized || count > 0;
}

const Evaluation& Bisection::results(CheckpointId index) {
  std::optional<Evaluation>& results = results_[index];
  if (results) return *results;
  const Checkpoint& checkpoint = checkpoints_[index];
  if (checkpoint.kind == Checkpoint::Kind::program) {
    results = trial_.run_program(caller_.inputs_for(checkpoint.last, trial_.inputs));
    caller_.restore_outputs(checkpoint.last, *results);
    return *results;
  }
  if (checkpoint.kind == Checkpoint::Kind::snapshots) return results.emplace(run_snapshots(index));
  results.emplace();
  for (const auto& result : history_.step(link_from(checkpoint.first)).example->results) {
    results->outputs.push_back(result.transform(to_tensor));
  }
  return *results;
}

CheckpointId Bisection::first_graph_for(CheckpointId checkpoint) const {
  while (!starts_anew(checkpoint)) --checkpoint;
  return checkpoints_[checkpoint].kind == Checkpoint::Kind::pytorch ? checkpoint.next() : checkpoint;
}

Evaluation Bisection::run_snapshots(CheckpointId index) {
  const SnapshotId at = checkpoints_[index].first;
  const CheckpointId first = first_graph_for(index);
  EvaluationHooks hooks = hooks_;
  if (count_quantized(history_.snapshot(checkpoints_[first].first)) > 0) {
    CodeBook& book = code_books_[first];
    if (index == first) {
      hooks.on_result = [&](const Node& node, const Tensor& tensor) {
        if (node.kind == NodeKind::call) book.add(tensor);
      };
    } else if (!results(first).obstacle) {
      hooks.replace = [&](const Node&, const Tensor& tensor) { return book.corrected(tensor); };
    }
  }
  Evaluation evaluation = observe(at, std::move(hooks));
  if (at >= writes_back_from_) evaluation.mutated = std::move(evaluation.written);
  return evaluation;
}

Evaluation Bisection::observe(SnapshotId at, EvaluationHooks hooks) const {
  if (meanings_.obstacle(at)) return {.obstacle = meanings_.obstacle(at)};
  hooks.may_go_on = hooks_.may_go_on;
  Evaluation evaluation =
      evaluate_snapshot(meanings_.graph(at), history_.trace(), caller_.inputs_for(at, trial_.inputs), hooks);
  caller_.restore_outputs(at, evaluation);
  return evaluation;
}

/// A recorded call that the first graph makes, and a later one does not, shows a change as well as an output would.
bool Bisection::can_compare(CheckpointId checkpoint) {
  return !results(checkpoint).obstacle || (results(checkpoint).stray && !results(first_graph_for(checkpoint)).obstacle);
}

std::pair<LinkId, LinkId> Bisection::compared_links() {
  const std::optional<CheckpointId> first = checkpoints_.empty() ? std::nullopt : runnable({}, last_checkpoint());
  if (!first) return {};
  return {link_from(checkpoints_[*first].first),
          link_from(checkpoints_[runnable(last_checkpoint(), *first).value()].last)};
}

std::optional<LinkId> Bisection::breaking_link() {
  std::optional<LinkId> first_rejected;
  for (const CheckpointId checkpoint : first_ids<CheckpointId>(checkpoints_.size()) | std::views::reverse) {
    if (checkpoints_[checkpoint].kind != Checkpoint::Kind::snapshots) continue;
    if (!results(checkpoint).is_rejected) return results(checkpoint).obstacle ? std::nullopt : first_rejected;
    if (checkpoints_[checkpoint].first > 0) first_rejected = link_into(checkpoints_[checkpoint].first);
  }
  return std::nullopt;
}

std::optional<CheckpointId> Bisection::runnable(CheckpointId from, CheckpointId to) {
  for (CheckpointId checkpoint = from;; from < to ? ++checkpoint : --checkpoint) {
    if (can_compare(checkpoint)) return checkpoint;
    if (checkpoint == to) return std::nullopt;
  }
}

bool Bisection::starts_anew(CheckpointId checkpoint) const {
  return checkpoint == 0 || checkpoints_[checkpoint].follows_quantization ||
         checkpoints_[checkpoint].output_count != checkpoints_[checkpoint.previous()].output_count;
}

std::vector<ValueChange> Bisection::changes() {
  std::vector<ValueChange> all;
  for (CheckpointId first, next; first < checkpoints_.size(); first = next) {
    next = first.next();
    while (next < checkpoints_.size() && !starts_anew(next)) ++next;
    std::ranges::move(changes_within(first, next.previous()), std::back_inserter(all));
  }
  return all;
}

std::vector<ValueChange> Bisection::changes_within(CheckpointId first, CheckpointId last) {
  const CheckpointId first_graph = checkpoints_[first].kind == Checkpoint::Kind::pytorch ? first.next() : first;
  const Tolerance tolerance = tolerance_for(history_.snapshot(checkpoints_[first_graph].first));
  const std::optional<CheckpointId> from = first == last ? std::nullopt : runnable(first, last.previous());
  if (!from) return {};
  std::optional<CheckpointId> to = runnable(last, *from);
  // A delegate's rounding must not hide a small change that a pass made, so the program is held only against its graph.
  std::optional<ValueChange> in_program;
  if (checkpoints_[*to].kind == Checkpoint::Kind::program) {
    const CheckpointId program = std::exchange(*to, *runnable(to->previous(), *from));
    in_program = change_in_program(*from, *to, program, tolerance);
  }
  std::vector<ValueChange> found = lasting_changes(*from, *to, tolerance);
  // A wrong scale or zero point moves the results no further than quantization does, so look again without its slack.
  if (found.empty() && tolerance.is_quantized && first_graph < *to) {
    found = lasting_changes(*runnable(first_graph, *to), *to, {.relative = tolerance.relative});
    for (ValueChange& change : found) change.may_be_rounding = true;
  }
  if (checkpoints_[last].kind == Checkpoint::Kind::program && found.size() == 1) {
    found.front().is_absent_from_program = program_takes_after(*from, found.front());
  }
  if (in_program) found.push_back(*std::move(in_program));
  return found;
}

/// The program rounds as its last graph does when left alone.
std::optional<ValueChange> Bisection::change_in_program(CheckpointId from, CheckpointId last_graph,
                                                        CheckpointId program, const Tolerance& tolerance) {
  std::optional<ValueChange> change = compare(last_graph, program, tolerance);
  if (!change || !compare(from, program, tolerance)) return std::nullopt;
  if (!tolerance.is_quantized || checkpoints_[last_graph].kind != Checkpoint::Kind::snapshots) return change;
  const Evaluation alone = observe(checkpoints_[last_graph].first, {});
  return first_disagreement(results(program), alone, checkpoints_[last_graph].output_count, change->tolerance)
             ? change
             : std::nullopt;
}

/// Whether the program agrees with checkpoint `from`, and is far nearer to the output before the change than after it.
bool Bisection::program_takes_after(CheckpointId from, const ValueChange& change) {
  constexpr double least_lead_in_decibels = 6;
  constexpr std::int64_t most = 1 << 20;
  const CheckpointId program = last_checkpoint();
  const auto& outputs = results(program).outputs;
  const Disagreement& changed = change.disagreement;
  if (!changed.actual || changed.from_end.value_or(outputs.size()) >= outputs.size()) return false;
  const std::optional<Tensor>& output = outputs[outputs.size() - 1 - *changed.from_end];
  if (!output || compare(from, program, change.tolerance)) return false;
  const Sample sample = sample_of(*output, most);
  return sqnr(sample, sample_of(changed.expected, most)) >
         sqnr(sample, sample_of(*changed.actual, most)) + least_lead_in_decibels;
}

std::vector<ValueChange> Bisection::lasting_changes(CheckpointId from, CheckpointId to, const Tolerance& tolerance) {
  std::optional<ValueChange> overall = compare(from, to, tolerance);
  // PyTorch's results say nothing of what the call leaves in buffers, and little of dtypes. The first graph does.
  const bool needs_graph =
      !results(to).mutated.empty() || first_retyped(results(to), results(from), checkpoints_[from].output_count);
  if (!overall && needs_graph && checkpoints_[from].kind == Checkpoint::Kind::pytorch) {
    overall = compare(*runnable(from.next(), to), to, tolerance);
  }
  std::vector<ValueChange> found;
  if (overall) search(*overall, tolerance, found);

  std::vector<ValueChange> lasting;
  for (ValueChange& change : found) {
    const auto undone = std::ranges::find_if(
        lasting, [&](const auto& earlier) { return !compare(earlier.from, change.to, tolerance); });
    if (undone == lasting.end()) {
      lasting.push_back(std::move(change));
    } else {
      lasting.erase(undone, lasting.end());
    }
  }
  return lasting;
}

std::optional<ValueChange> Bisection::compare(CheckpointId from, CheckpointId to, Tolerance tolerance) {
  if (checkpoints_[to].kind == Checkpoint::Kind::program && has_delegate(history_.snapshot(history_.last_snapshot()))) {
    tolerance = tolerance.on_another_processor();
  }
  std::optional<Disagreement> disagreement =
      first_disagreement(results(to), results(from), checkpoints_[from].output_count, tolerance);
  if (disagreement) return ValueChange{from, to, *std::move(disagreement), tolerance};
  if (checkpoints_[from].kind != Checkpoint::Kind::snapshots || checkpoints_[to].kind != Checkpoint::Kind::snapshots) {
    return std::nullopt;
  }
  disagreement = first_retyped(results(to), results(from), checkpoints_[from].output_count);
  if (!disagreement) return std::nullopt;
  return ValueChange{.from = from,
                     .to = to,
                     .disagreement = *std::move(disagreement),
                     .tolerance = tolerance,
                     .is_only_of_dtype = true};
}

void Bisection::search(const ValueChange& change, const Tolerance& tolerance, std::vector<ValueChange>& found) {
  std::optional<CheckpointId> middle;
  if (change.to - change.from > 1) {
    const CheckpointId half((change.from + change.to) / 2);
    middle = runnable(half, change.to.previous()).or_else([&] { return runnable(half, change.from.next()); });
  }
  if (!middle) return found.push_back(change);
  if (const auto early = compare(change.from, *middle, tolerance)) search(*early, tolerance, found);
  if (const auto late = compare(*middle, change.to, tolerance)) search(*late, tolerance, found);
}

}  // namespace dimscope
