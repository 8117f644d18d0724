#include <algorithm>

#include "model/base/since.hpp"
#include "model/base/text.hpp"
#include "passes/diagnosis/wording/phrases.hpp"
#include "passes/diagnosis/wording/wording.hpp"
#include "runtime/graphs/recorded_calls.hpp"

namespace dimscope {
namespace {

std::string describe(const ValueChange& change) {
  const Disagreement& result = change.disagreement;
  if (!result.actual) return fmt::format("{} is gone", result.name);
  if (change.is_only_of_dtype) {
    return fmt::format("{} has {}", result.name, describe_dtypes(*result.actual, result.expected));
  }
  return fmt::format("{} has {}", result.name, describe_difference(*result.actual, result.expected, change.tolerance));
}

Finding changed_values(std::string message, const Cause& cause, const Evidence& evidence) {
  Finding finding{{.kind = FindingKind::value_changed, .severity = Severity::error, .message = std::move(message)}};
  attribute(finding, cause, evidence);
  return finding;
}

Finding of_program(const ValueChange& change, const Cause& cause, const Evidence& evidence) {
  return changed_values("the program does not compute what its last graph does: " + describe(change), cause, evidence);
}

/// Other values may be our kernels' misreading of the model. Other sizes are the export's: the graph declares them.
Finding of_export(const ValuesPart& seen, const Cause& cause, const Evidence& evidence) {
  Finding finding = changed_values(
      "the exported graph, run on our kernels, does not give PyTorch's results: " + describe(seen.change), cause,
      evidence);
  finding.next = "compare exported.module() with the model; later passes are held against the exported graph";
  const Disagreement& result = seen.change.disagreement;
  if (result.actual && result.actual->sizes != result.expected.sizes) {
    finding.cause = "the export gave the result other sizes than PyTorch's own kernels do";
  } else {
    finding.severity = Severity::warning;
    finding.cause = "the model may keep state or branch on data in a way that the export does not capture";
  }
  return finding;
}

std::string deed_of(LinkId link, const ValuesPart& seen, const Audit& audit) {
  if (!seen.divergence) return fmt::format("{} changed the graph", describe(audit, link));
  const std::optional<std::string>& difference = seen.divergence->difference;
  return fmt::format("{} {}{}", describe(audit, link), seen.divergence->edit,
                     difference ? "; the result has " + *difference : "");
}

std::string range_of_suspects(const ValuesPart& seen, const Audit& audit) {
  std::vector<std::string> names;
  for (const LinkId link : seen.suspects) names.push_back(describe(audit, link));
  return fmt::format("any of {}; we cannot run the snapshots between them ({})", some_of(names),
                     seen.obstacle.value_or("no graph"));
}

/// What the link did to the node, its inputs aside.
std::string edit_of(const History& history, LinkId link, NodeId id) {
  const Node* before = history.before(link).find(id);
  const Node& after = *history.after(link).find(id);
  if (before == nullptr) return "made it";
  for (const auto& [key, value] : after.extras) {
    const bool is_new = !before->extras.contains(key) || before->extras.at(key) != value;
    if (is_new && same_operation(*before, after)) return fmt::format("set {} to {} on it", key, value);
  }
  return "changed its operator or its arguments";
}

void tell_of_weight(Finding& finding, const WrongContents& seen, const Audit& audit) {
  const TrueContents& weight = seen.tensors.front();
  const Array stored = as_stored(*seen.emitted, weight);
  const std::optional<DimOrder> real = true_dim_order(to_tensor(stored), to_tensor(weight.array));
  finding.operands.push_back({.name = "weight",
                              .dtype = stored.dtype,
                              .sizes = stored.sizes,
                              .dim_order = stored.dim_order,
                              .at_fault = true,
                              .remark = real ? "stored as " + format_order(*real) : "stored with other values",
                              .value = weight.value,
                              .node = weight.node->id});
  finding.message = real ? fmt::format("{} is labelled {} but stored as {}: the right values in the wrong places",
                                       weight.node->target, format_order(stored.dim_order), format_order(*real))
                         : fmt::format("the program's {} is not the model's", weight.node->target);
  finding.rule = "a weight's bytes lie in the order of its label";
  finding.cause = fmt::format("{} wrote the bytes and the label differently", describe(audit, seen.emitted->map.step));
  finding.next = "make the weight contiguous before the export";
  if (real && audit.trace().release < since::weights_are_stored_in_their_dim_order) {
    finding.next = fmt::format("{}; or {}", fixed_in(since::weights_are_stored_in_their_dim_order), finding.next);
  }
}

void tell_of_initial_value(Finding& finding, const WrongContents& seen, const Audit& audit) {
  const Node& buffer = *seen.tensors.front().node;
  finding.message = fmt::format("the program does not start the buffer {} at its value in the model", buffer.target);
  finding.cause = fmt::format("{} drops the initial value of a buffer that the method mutates",
                              describe(audit, seen.emitted->map.step));
  finding.next =
      fmt::format("pass ExecutorchBackendConfig(passes=[InitializedMutableBufferPass([\"{}\"])])", buffer.name);
}

}  // namespace

Finding word(const ValuesPart& seen, const Cause& cause, const Evidence& evidence) {
  if (cause.kind == CauseKind::exporter) return of_export(seen, cause, evidence);
  const Audit& audit = *evidence.audit;
  const LinkId link = cause.revealed_by.value_or(*cause.link);
  const std::string place =
      cause.suspects.empty() ? describe(audit, link) : "one of " + counted(cause.suspects.size(), "pass", "passes");
  Finding finding = changed_values(
      fmt::format("the graph computes something else after {}: {}", place, describe(seen.change)), cause, evidence);
  if (cause.revealed_by) {
    finding.consequences.push_back(deed_of(link, seen, audit));
    tell_of_flaw(finding, audit, *cause.flaw);
  } else {
    finding.cause = deed_of(link, seen, audit);
    if (cause.flaw != nullptr) {
      finding.cause +=
          fmt::format("; it may have trusted the stale val that {} left", describe(audit, cause.flaw->opened));
    }
    finding.next = audit.is_users(link) ? std::string(correct_the_pass)
                                        : fmt::format("avoid this construct in the model, and {}", report_with_trace);
  }
  if (!cause.suspects.empty()) {
    finding.cause = fmt::format("{}; most likely {}", range_of_suspects(seen, audit), finding.cause);
  }
  if (cause.node != nullptr && find_recorded(audit.trace().operators.get(), cause.node->target) != nullptr) {
    finding.consequences.push_back(fmt::format(
        "this rests on the Python body of {}, which a device's kernel may depart from", cause.node->target));
  }
  if (seen.change.is_absent_from_program) {
    finding.severity = Severity::warning;
    finding.consequences.emplace_back("this program still computes as before; with another backend it may not");
  }
  return finding;
}

Finding word(const InvalidProgram& seen, const Cause& cause, const Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  Finding finding{{.kind = FindingKind::load_refused, .severity = Severity::error}};
  finding.message = audit.trace().steps[seen.emitter].failure.value();
  attribute(finding, cause, evidence);
  if (cause.flaw != nullptr) {
    tell_of_flaw(finding, audit, *cause.flaw);
  } else if (cause.kind == CauseKind::ran_on_specs) {
    finding.cause = fmt::format("{}, which ran on the specs and the memory plan", culprit(cause, audit));
    finding.next = correct_the_pass;
  } else {
    finding.cause = "no pass of yours ran on the specs, so either the emitter or the trace is at fault";
    finding.next = fmt::format("capture again, and if it stays so, {}", report_with_trace);
  }
  return finding;
}

Finding word(const ProgramDeparts& seen, const Cause& cause, const Evidence& evidence) {
  Finding finding = of_program(seen.change, cause, evidence);
  if (cause.flaw != nullptr) {
    tell_of_flaw(finding, *evidence.audit, *cause.flaw);
  } else if (cause.kind == CauseKind::ran_on_specs) {
    finding.cause =
        fmt::format("{}, which ran on the specs that the program is written from", culprit(cause, *evidence.audit));
    finding.next = "give each tensor a spec of its own, or leave the pass out";
  } else if (cause.kind == CauseKind::left_behind) {
    finding.cause = fmt::format(
        "{} moved the quantization of {} into its meta, and no later pass lowered the node, so the program runs {} on "
        "the bare codes",
        describe(*evidence.audit, *cause.link), cause.node->name, without_overload(cause.node->target));
    finding.next = fmt::format("keep that operator in float, and {}", report_with_trace);
  } else if (cause.kind == CauseKind::backend) {
    finding.cause =
        fmt::format("{} compiled a partition into something else; we cannot tell in which of its passes", finding.pass);
    finding.next = "compile without the partitioner, or with fewer operators in it, to find the one at fault";
  } else {
    finding.cause = fmt::format("{} wrote something else than the graph says", finding.pass);
    finding.next = report_with_trace;
  }
  return finding;
}

Finding word(const BlobDeparts& seen, const Cause& cause, const Evidence& evidence) {
  const Audit& partition = *evidence.audit;
  const BlobDivergence& divergence = seen.divergence;
  const std::string& backend = partition.trace().steps[partition.passes().at(0)].name;
  Finding finding =
      changed_values(fmt::format("{}'s blob computes {} otherwise than its graph does: on the same inputs, {} has {}",
                                 backend, divergence.node->name, divergence.operation, divergence.difference),
                     cause, evidence);
  if (divergence.is_slight) finding.severity = Severity::warning;
  finding.next = fmt::format("keep that node out of the backend's partitions, and {}", report_with_trace);
  if (cause.flaw != nullptr) {
    tell_of_flaw(finding, partition, *cause.flaw);
  } else if (cause.link) {
    finding.cause = fmt::format("{}, which {}; or the code that writes that node into the blob",
                                culprit(cause, partition), edit_of(partition, *cause.link, cause.node->id));
    finding.next = "leave the pass out, to see which";
  } else {
    finding.cause =
        fmt::format("{} wrote the node into the blob; every graph before that computes the same", finding.pass);
  }
  return finding;
}

Finding word(const DrawLost& seen, const Cause& cause, const Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  Finding finding = changed_values(fmt::format("after {} the graph no longer draws the random numbers of {}",
                                               describe(audit, seen.link), seen.draw->name),
                                   cause, evidence);
  point_at(finding, *seen.draw);
  finding.cause =
      fmt::format("{} removed the call of {}, so each run gets the same values where it should get new ones",
                  describe(audit, seen.link), seen.draw->target);
  finding.next = audit.is_users(seen.link)
                     ? std::string(correct_the_pass)
                     : fmt::format("pass the random numbers in as an input, and {}", report_with_trace);
  return finding;
}

Finding word(const WrongContents& seen, const Cause& cause, const Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  Finding finding = changed_values({}, cause, evidence);
  finding.is_for_fix = true;
  const auto reads_it = [&](const NodePtr& node) { return std::ranges::contains(node->inputs(), cause.node->id); };
  const std::vector<NodePtr>& nodes = audit.last_graph().nodes();
  if (const auto reader = std::ranges::find_if(nodes, reads_it); reader != nodes.end()) {
    finding.source = (*reader)->source;
  }

  if (seen.change) finding.consequences.push_back(describe(*seen.change));
  std::vector<std::string> others;
  for (const TrueContents& tensor : seen.tensors | std::views::drop(1)) others.push_back(tensor.node->target);
  if (!others.empty()) finding.consequences.push_back("also affected: " + some_of(others));

  (seen.of == WrongContents::Of::weights ? tell_of_weight : tell_of_initial_value)(finding, seen, audit);
  if (cause.kind == CauseKind::relabelled_weight) {
    finding.cause = fmt::format("{} changed the weight's label and not its data", culprit(cause, audit));
    finding.next = "change the tensor in the program's state_dict along with its val, and leave its spec alone";
  }
  return finding;
}

}  // namespace dimscope
