#include "passes/diagnosis/wording/remarks.hpp"

#include <algorithm>

#include "model/base/text.hpp"
#include "passes/diagnosis/wording/phrases.hpp"

namespace dimscope {
namespace {

std::string describe(const SizeBreach& breach) {
  const std::string fact = fmt::format("dim {} of {} is {}", breach.dim, breach.input->name, breach.given);
  switch (breach.kind) {
    case SizeBreach::Kind::too_small:
      return fmt::format("{}, and was exported to be at least {}", fact, breach.wanted);
    case SizeBreach::Kind::too_large:
      return fmt::format("{}, and was exported to be at most {}", fact, breach.wanted);
    case SizeBreach::Kind::off_the_grid:
      return fmt::format("{}, and was exported to go in steps of {}", fact, breach.wanted);
    case SizeBreach::Kind::differs:
      return fmt::format("{}, and must be {}: it shares a Dim with {}", fact, breach.wanted, breach.other->name);
    case SizeBreach::Kind::is_static:
      break;
  }
  return fmt::format("{}, and was exported as a fixed {}", fact, breach.wanted);
}

std::string_view remedy_for(DeviceDifference::How how) {
  switch (how) {
    case DeviceDifference::How::no_values:
      return "run with a debug buffer, and name its file with --debug-buffer";
    case DeviceDifference::How::mispredicted:
      return "name the device's release and kernels with --executorch and --kernels";
    case DeviceDifference::How::at_first_value:
      return "no value agrees yet, so check that the device had these inputs, in this dim order";
    case DeviceDifference::How::at_later_value:
      break;
  }
  return "every earlier value agrees, so look at the device's kernel or delegate";
}

}  // namespace

Finding word(const SizeBreach& breach) {
  Finding finding{{.kind = FindingKind::input_not_exported, .severity = Severity::error, .message = describe(breach)},
                  CauseKind::inputs_outside_export};
  finding.rule = "the runtime checks only an input's element count, and the graph may be wrong for these sizes";
  finding.cause = fmt::format("the input {}", breach.input->name);
  finding.next = "pass inputs that the export allows, or export again with dynamic_shapes that cover these";
  finding.node = breach.input->name;
  return finding;
}

Finding word(const StateGap& gap) {
  const auto& [kind, writer, other, buffers] = gap;
  Finding finding{{.kind = FindingKind::state_not_shared, .method = other}};
  const std::string names = some_of(buffers);
  if (kind == StateGap::Kind::reset) {
    finding.message = fmt::format("loading {} resets {}, which it shares with {}", other, names, writer);
    finding.cause = "each method that holds a buffer's initial value copies it in when it is loaded";
    finding.next = "load every method before you run any, or leave out InitializedMutableBufferPass";
    return finding;
  }
  finding.message = fmt::format("{} writes {}, and {} never sees that: it has {}", writer, names, other,
                                kind == StateGap::Kind::own_copy ? "a copy of its own" : "a frozen copy");
  finding.cause = "each method is planned alone, and a buffer that it only reads becomes a constant";
  finding.next = "compile with MemoryPlanningPass(share_mutable_buffers=True), and load the methods on the same arenas";
  return finding;
}

Finding word(const DeviceDifference& difference) {
  Finding finding{difference};
  if (difference.true_order) {
    finding.cause =
        fmt::format("the values are right, but lie in the order {}", describe_order(*difference.true_order));
  }
  finding.next = remedy_for(difference.how);
  return finding;
}

Finding word(const std::vector<LayoutChange>& changes, const History& history, LinkId link) {
  const auto& [node, from] = changes.front();
  const TensorVal& val = *node->val.tensor();
  Finding note{{.kind = FindingKind::layout_changed, .severity = Severity::note}};
  note.message =
      fmt::format("{} changed {} from {} to {}{}", describe(history, link), node->name, format_order(from),
                  format_order(val.dim_order), same_bytes(val.sizes, from, val.dim_order) ? " (same bytes)" : "");
  if (changes.size() > 1) note.message += fmt::format(", and {}", counted(changes.size() - 1, "other node"));
  point_at(note, history, link, node);
  return note;
}

Finding word_dropouts(const std::vector<const Node*>& dropouts) {
  std::vector<std::string> names;
  for (const Node* node : dropouts) {
    names.push_back(node->module.empty() ? node->name : fmt::format("{} (module {})", node->name, node->module));
  }
  Finding finding{{.kind = FindingKind::training_mode}};
  finding.message = fmt::format("the model still drops values at random, in {}", some_of(names));
  finding.rule = "each call gives other results, and the runtime's dropout does not scale up what it keeps";
  finding.cause = "the model was exported in training mode";
  finding.next = "call model.eval() before the export";
  point_at(finding, *dropouts.front());
  return finding;
}

Finding word_weight_in_doubt(const Method& method, ValueIndex weight) {
  Finding finding{{.kind = FindingKind::silently_wrong, .method = method.name}};
  finding.message = fmt::format(
      "if ExecuTorch 1.1 or an older release compiled this program, value {} is wrong: a weight labelled {}", weight,
      describe_order(method.tensor(weight)->dim_order));
  finding.rule =
      "those releases store every weight as contiguous, whatever its label, and a .pte does not say who wrote it";
  finding.next =
      "record the compile with `python -m dimscope`: its trace shows it, and `dimscope fix` mends it from there";
  return finding;
}

Finding word_overruled(Verdict predicted) {
  Finding finding{{.kind = FindingKind::prediction_overruled, .severity = Severity::warning}};
  finding.message = fmt::format(
      "we predicted the verdict `{}`, and the installed runtime did otherwise; this report goes by the runtime",
      name_of(predicted));
  finding.next = "report it to dimscope with this trace";
  return finding;
}

Finding word_missing_example() {
  Finding finding{left_unchecked(
      unchecked::weights,
      "the trace holds no example inputs or results, so the passes' values are compared on made-up inputs at most")};
  finding.next = "capture again with weights, or keep the side file beside the trace";
  return finding;
}

void add_as_following(Finding& finding, const Finding& later) {
  finding.consequences.push_back("perhaps only because of this, " + later.message);
}

void advise_fix(Finding& finding) {
  finding.next += finding.next.empty() ? "run `dimscope fix`" : "; or run `dimscope fix`";
}

}  // namespace dimscope
