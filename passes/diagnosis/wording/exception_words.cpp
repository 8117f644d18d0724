#include <algorithm>
#include <ranges>

#include "model/base/text.hpp"
#include "passes/diagnosis/wording/phrases.hpp"
#include "passes/diagnosis/wording/wording.hpp"

namespace dimscope {
namespace {

/// "SpecPropPass (pass 20 of 20) raises KeyError: 'val'", with the first line of a longer message.
std::string describe_exception(const Audit& audit, StepId id) {
  const Step& step = audit.trace().steps[id];
  const std::string_view message = *step.failure;
  return fmt::format("{} raises {}", is_scripts_own(step) ? "the script" : describe(audit, id),
                     message.substr(0, message.find('\n')));
}

/// The rest of it in one line, without the stack traces and the graphs that many quote.
std::string rest_of_exception(std::string_view message) {
  constexpr std::size_t longest = 800;
  std::vector<std::string_view> lines;
  bool follows_frame = false;
  for (const std::string_view line : split(message, '\n') | std::views::drop(1)) {
    const bool is_frame = line.contains("File \"");
    if (!line.empty() && !is_frame && !follows_frame && !line.starts_with('%') && !line.starts_with('^')) {
      lines.push_back(line);
    }
    follows_frame = is_frame;
  }
  const std::string text = fmt::format("{}", fmt::join(lines, " "));
  return text.size() <= longest ? text : text.substr(0, text.rfind(' ', longest)) + " ... (--json has all of it)";
}

std::string_view remedy_for(const Step& raiser, const Audit& audit) {
  if (is_scripts_own(raiser)) return "correct the script, which never finished its compile";
  if (is_users(raiser)) return "fix the pass; the trace holds the graph as it stood";
  if (!audit.is_of_method()) return "compile without this partitioner, or keep the node out of its partitions";
  return "change the model at that node, or report the exception to ExecuTorch with this trace";
}

Finding stopped_by_flaw(const StepRaised& seen, const Audit& audit, const Flaw& flaw) {
  Finding finding = flaw_finding(audit, flaw);
  finding.severity = Severity::error;
  if (flaw.kind == FlawKind::invalid_call && finding.node_id == flaw.node) finding.kind = FindingKind::pass_failed;
  finding.consequences.insert(finding.consequences.begin(),
                              "the compile stops: " + describe_exception(audit, seen.step));
  return finding;
}

void tell_of_node_left_behind(Finding& finding, const Cause& cause, const Audit& audit) {
  const Node& node = *cause.node;
  const std::string_view name = without_overload(node.target);
  const std::string why = cause.partitioner
                              ? fmt::format("{} left it outside its partitions", describe(audit, *cause.partitioner))
                              : "nothing delegated or fused it";
  finding.cause =
      fmt::format("{} is still in the graph, because {}, and no out variant of {} is registered for a program to call",
                  node.name, why, name);
  const auto is_embedding = [&](const NodePtr& user) {
    return user->target.contains("embedding") && std::ranges::contains(user->inputs(), node.id);
  };
  if (name.starts_with("torchao::") && std::ranges::any_of(audit.last_graph().nodes(), is_embedding)) {
    finding.next =
        "pass ExecutorchBackendConfig(do_quant_fusion_and_const_prop=True), which fuses it into a quantized embedding";
  } else if (name.starts_with("torchao::")) {
    finding.next = "use a partitioner that takes this scheme of quantization, or a scheme that yours takes";
  } else if (name.starts_with("quantized_decomposed::")) {
    finding.next = fmt::format(
        "{}to run it on the CPU, import executorch.kernels.quantized before to_executorch",
        cause.partitioner ? "quantize in a way that the partitioner takes, such as with a scale for each channel; or, "
                          : "");
  } else {
    finding.next = fmt::format("register {}.out and a kernel for it, decompose the operator, or delegate it", name);
  }
}

Finding finding_for(const StepRaised& seen, const Cause& cause, const Evidence& evidence) {
  const Audit& audit = *evidence.audit;
  if (cause.flaw != nullptr) return stopped_by_flaw(seen, audit, *cause.flaw);
  Finding finding{{.kind = FindingKind::pass_failed, .severity = Severity::error}};
  finding.message = describe_exception(audit, seen.step);
  attribute(finding, cause, evidence);
  if (cause.kind == CauseKind::changed_operand) {
    const TensorVal& val = *cause.node->val.tensor();
    finding.cause =
        fmt::format("{} made the failing node read {}, which is {} {} {}", culprit(cause, audit), cause.node->name,
                    name_of(val.dtype), format_sizes(val.sizes), describe_order(val.dim_order));
    finding.next = "make the pass convert the tensor back before it is used";
  } else if (cause.kind == CauseKind::made_the_call) {
    finding.cause =
        fmt::format("{} put {} into the graph, and the compiler rejects it", culprit(cause, audit), cause.node->name);
    finding.next = "make the pass produce an operator and arguments that the Edge dialect and the runtime have";
  } else if (cause.kind == CauseKind::changed_signature) {
    finding.cause = fmt::format("{} changed the number of the graph's inputs or outputs", culprit(cause, audit));
    finding.next = "keep the graph's inputs and outputs, or update the program's graph_signature to match";
  } else if (cause.kind == CauseKind::left_behind) {
    tell_of_node_left_behind(finding, cause, audit);
  } else {
    const Step& step = audit.trace().steps[seen.step];
    if (step.failed_at.known()) {
      finding.cause = fmt::format("raised at {}   {}", step.failed_at.location(), step.failed_at.code);
    }
    finding.next = remedy_for(step, audit);
  }
  return finding;
}

}  // namespace

Finding word(const StepRaised& seen, const Cause& cause, const Evidence& evidence) {
  const Step& step = evidence.audit->trace().steps[seen.step];
  Finding finding = finding_for(seen, cause, evidence);
  finding.exception = step.failure.value();
  finding.rule = rest_of_exception(finding.exception);
  if (!finding.source.known() && step.called_at != step.failed_at) finding.source = step.called_at;
  return finding;
}

}  // namespace dimscope
