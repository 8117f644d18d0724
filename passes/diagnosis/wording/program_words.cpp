
#include "model/base/text.hpp"
#include "passes/diagnosis/wording/phrases.hpp"
#include "passes/diagnosis/wording/remarks.hpp"
#include "passes/diagnosis/wording/wording.hpp"
#include "runtime/contract/registration.hpp"

namespace dimscope {
namespace {

std::string short_name(Release release) { return fmt::format("{}.{}", release.major, release.minor); }

/// "1.0 to 1.3 and 1.6".
std::string describe_releases(const std::vector<std::size_t>& indices) {
  const auto releases = known_releases();
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    runs.push_back(short_name(releases[indices[first]]));
    if (last > first) runs.back() += " to " + short_name(releases[indices[last]]);
  }
  return listed(runs);
}

std::string_view describe(Outcome outcome) {
  if (outcome == Outcome::works) return "would run this instruction correctly";
  if (outcome == Outcome::unknown) return "would accept these dim orders";
  return outcome == Outcome::wrong ? "would run this instruction and return wrong values"
                                   : "would refuse this instruction";
}

std::string describe(const OtherRuntimes& others, const Target& target) {
  std::vector<std::string> parts;
  for (const auto& [outcome, indices] : others.releases) {
    parts.push_back(fmt::format("ExecuTorch {} {}", describe_releases(indices), describe(outcome)));
  }
  if (parts.empty()) parts.emplace_back("every release does the same with this program");
  if (others.other_library) {
    const bool is_wheel = target.kernels == KernelLibrary::wheel;
    parts.push_back(
        fmt::format("the {} kernels {}", is_wheel ? "portable" : "optimized", describe(*others.other_library)));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string where_to_get_kernel(const std::string& op, const Target& target) {
  if (const auto release = first_release_with(op, target.kernels)) {
    return "ExecuTorch has this kernel from " + short_name(*release);
  }
  if (first_release_with(op, KernelLibrary::wheel)) return "link the optimized kernel library, which has this kernel";
  return "no release has this kernel: decompose the operator, delegate it, or register a kernel of your own";
}

struct Story {
  std::string cause;
  std::string next;
  bool is_for_fix = false;
};

std::optional<Story> story_of(Broken broken) {
  switch (broken) {
    case Broken::arena_size:
      return Story{"the memory plan leaves too little room for the tensor", std::string(report_it), true};
    case Broken::constant_buffer:
      return Story{"an old release wrote this file", "export it again", true};
    case Broken::absent_ptd:
      return Story{.next = "put the .ptd beside the program, or name it with --data"};
    case Broken::absent_weights:
      return Story{.next = "run the .pte"};
    case Broken::moved_base:
      return Story{.next = "export with remove_view_copy=False, or take the view inside the branches"};
    case Broken::fresh_arena:
      return Story{
          .next =
              "if a mutable buffer's first value matters, export with InitializedMutableBufferPass, which keeps it"};
    case Broken::test_case:
      return Story{"no kernel is at fault: the runtime computes what the program says",
                   "suspect the expected values, or the compile; `python -m dimscope export.py` checks each pass"};
    case Broken::made_up_inputs:
      return Story{.next = "give real ones with --inputs"};
    case Broken::dynamic_sizes:
      return Story{"the export or the compile most likely fixed a dynamic size at the example's",
                   "export with a named torch.export.Dim in place of Dim.AUTO, which then says what fixes it"};
    case Broken::in_the_witness:
      return Story{.next = "run the .pte yourself to see the runtime's log, which names the instruction"};
    case Broken::layout:
    case Broken::other:
      break;
  }
  return std::nullopt;
}

Story story_of_kind(const Fault& fault, const Target& target) {
  switch (fault.kind) {
    case FindingKind::missing_kernel:
      return {"the model uses the operator, and the compiler does not check that a kernel exists",
              where_to_get_kernel(fault.op, target)};
    case FindingKind::input_refused:
      return {"the example inputs and dynamic_shapes of the export fix what the method takes",
              "pass inputs like the examples, or export again with dynamic_shapes that cover these"};
    case FindingKind::input_layout:
      return {.next = "lay the input out in the method's order, or export with an example input in the caller's"};
    case FindingKind::memory_overlap:
      return {"the memory plan gives both tensors the same bytes", std::string(report_it), true};
    case FindingKind::kernel_refuses:
      return {"the model calls the operator in a way that PyTorch takes and this kernel does not",
              "change the call to meet the rule, or delegate it"};
    case FindingKind::silently_wrong:
      return {"the kernel departs from PyTorch for these arguments",
              "express the operation in another way, or delegate it"};
    default:
      return {};
  }
}

Story story_of_plan(const Fault& fault, const Cause& cause, const Audit& audit) {
  const bool is_overlap = fault.kind == FindingKind::memory_overlap;
  const std::string_view remedy = is_overlap ? "give tensors that are live together separate bytes"
                                             : "make the arena large enough for every tensor";
  return {fmt::format("{} placed {} {}", culprit(cause, audit), cause.node->name,
                      is_overlap ? "on bytes that are still in use" : "past the end of its arena"),
          std::string(audit.is_users(*cause.link) ? remedy : report_it), true};
}

Story story_of(const Freezing& freezing, const Audit& audit) {
  return {fmt::format("{} fixed dim {} of {}, which was asked to be dynamic, at the example's {}",
                      describe(audit, freezing.link), freezing.dim, freezing.input->name,
                      freezing.input->val.tensor()->sizes[freezing.dim]),
          "pad the input to that size, or export with a named torch.export.Dim, which then says what fixes it"};
}

Story story_of(const Fault& fault, const Cause& cause, const Evidence& evidence) {
  switch (cause.kind) {
    case CauseKind::inputs_outside_export: {
      const Finding breach = word(*evidence.circumstances.breach);
      return {breach.message, breach.next};
    }
    case CauseKind::size_frozen:
      return story_of(*evidence.circumstances.freezing, *evidence.audit);
    case CauseKind::input_values:
      return {fmt::format("the values given for {} reach this call, which cannot take them", some_of(cause.inputs)),
              "pass values within the range that the rule gives"};
    case CauseKind::input_sizes:
      return {"the sizes of the given inputs: the method works at its bounds",
              "check that the export allows these sizes; `dimscope run` on a trace of the compile tells"};
    case CauseKind::broke_the_graph:
      return {fmt::format("the graph runs before {}, and no longer after it", culprit(cause, *evidence.audit)),
              cause.link || is_users(evidence.audit->trace().steps[*cause.step])
                  ? std::string(correct_the_pass)
                  : fmt::format("keep these operators out of the backend's partitions, and {}", report_with_trace)};
    case CauseKind::memory_plan:
      return story_of_plan(fault, cause, *evidence.audit);
    case CauseKind::made_the_call:
      return {fmt::format("{} put this call into the graph", culprit(cause, *evidence.audit)),
              "make the pass use an operator, dtypes and layouts that the runtime takes"};
    case CauseKind::backend:
      return {fmt::format("{} compiled this partition into something that its own runtime refuses", fault.op),
              fmt::format("keep these operators out of the backend's partitions, and {}", report_it)};
    default:
      break;
  }
  Story story = story_of(fault.broken).value_or(story_of_kind(fault, evidence.target));
  if (fault.elsewhere) story.next = describe(*fault.elsewhere, evidence.target);
  return story;
}

}  // namespace

Finding word(const ProgramFault& seen, const Cause& cause, const Evidence& evidence) {
  Finding finding{seen.fault};
  if (seen.node != nullptr) {
    point_at(finding, *seen.node);
    finding.step = evidence.source->step();
  }
  if (finding.kind != FindingKind::unchecked) attribute(finding, cause, evidence);
  if (cause.node != nullptr && seen.node != nullptr) {
    const Graph& graph = cause.link ? evidence.audit->after(*cause.link) : evidence.source->graph();
    finding.path = path_between(graph, cause.node->id, seen.node->id);
  }

  if (cause.flaw != nullptr) {
    tell_of_flaw(finding, *evidence.audit, *cause.flaw);
  } else if (cause.layout) {
    tell_of_layout(finding, *cause.layout, evidence);
    // That other runtimes treat this program alike is beside the point where the compile is what must change.
    if (seen.fault.elsewhere && !cause.link) finding.next += "; " + describe(*seen.fault.elsewhere, evidence.target);
  } else {
    Story story = story_of(seen.fault, cause, evidence);
    finding.cause = std::move(story.cause);
    finding.next = std::move(story.next);
    finding.is_for_fix = story.is_for_fix;
  }
  return finding;
}

}  // namespace dimscope
