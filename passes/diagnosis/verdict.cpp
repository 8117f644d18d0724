#include "passes/diagnosis/verdict.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

Verdict verdict_for(FindingKind kind) {
  switch (kind) {
    case FindingKind::value_changed:
    case FindingKind::silently_wrong:
    case FindingKind::memory_overlap:
    case FindingKind::input_layout:
    case FindingKind::input_not_exported:
    case FindingKind::unwritten_read:
    case FindingKind::non_finite:
    case FindingKind::accuracy_lost:
      return Verdict::wrong;
    default:
      return Verdict::error;
  }
}

/// A refusal outranks a wrong value.
int badness(Verdict verdict) {
  if (verdict == Verdict::error || verdict == Verdict::abort) return 3;
  return verdict == Verdict::wrong ? 2 : verdict == Verdict::unknown ? 1 : 0;
}

Verdict verdict_for(const Observation& finding) {
  if (finding.severity == Severity::error) return verdict_for(finding.kind);
  return finding.kind == FindingKind::unchecked ? Verdict::unknown : Verdict::ok;
}

/// Whether it may be about the whole file or script.
bool is_general(const Finding& finding) {
  const bool is_shared =
      finding.step || finding.kind == FindingKind::unchecked || finding.kind == FindingKind::load_refused;
  return is_shared && !finding.instruction && finding.operands.empty();
}

using Topic = std::tuple<FindingKind, std::optional<StepId>, std::optional<NodeId>, std::string>;

Topic topic_of(const Finding& finding) { return {finding.kind, finding.step, finding.node_id, finding.unchecked}; }

void add_new(std::vector<std::string>& names, const std::vector<std::string>& more) {
  for (const std::string& name : more) {
    if (!std::ranges::contains(names, name)) names.push_back(name);
  }
}

void add_coverage(Coverage& whole, const Coverage& part) {
  whole.yardstick = std::min(whole.yardstick, part.yardstick);
  whole.passes += part.passes;
  whole.is_witnessed = whole.is_witnessed || part.is_witnessed;
  add_new(whole.unchecked_passes, part.unchecked_passes);
  add_new(whole.python_operators, part.python_operators);
}

}  // namespace

bool stops_the_work(const Observation& finding) { return verdict_for(finding) == Verdict::error; }

void settle_verdict(Diagnosis& diagnosis) {
  sort_findings(diagnosis.findings);
  for (const Finding& finding : diagnosis.findings) {
    if (badness(verdict_for(finding)) <= badness(diagnosis.verdict)) continue;
    diagnosis.verdict = verdict_for(finding);
    const bool is_runtimes = finding.error_code.has_value() || finding.kind == FindingKind::kernel_refuses;
    if (diagnosis.verdict != Verdict::error) continue;
    diagnosis.error_code = finding.error_code;
    diagnosis.instruction = is_runtimes ? finding.instruction : std::nullopt;
    if (finding.kind == FindingKind::kernel_refuses && !finding.error_code) diagnosis.verdict = Verdict::abort;
  }
}

Diagnosis combine(std::vector<Diagnosis> methods) {
  const auto worst = std::ranges::max_element(methods, {}, [](const Diagnosis& one) { return badness(one.verdict); });
  Diagnosis whole{worst->verdict, worst->error_code, worst->instruction};
  whole.coverage = {.yardstick = Yardstick::pytorch, .inputs = methods.front().coverage.inputs};
  for (const Diagnosis& method : methods) {
    whole.methods.append_range(method.methods);
    add_coverage(whole.coverage, method.coverage);
  }
  // What is amiss with the whole file or script comes up in each method.
  std::rotate(methods.begin(), worst, worst + 1);
  std::set<Topic> earlier;
  for (const Diagnosis& method : methods) {
    for (const Finding& finding : method.findings) {
      if (!is_general(finding) || !earlier.contains(topic_of(finding))) whole.findings.push_back(finding);
    }
    for (const Finding& finding : method.findings | std::views::filter(is_general)) earlier.insert(topic_of(finding));
  }
  sort_findings(whole.findings);
  return whole;
}

void add_finding(Diagnosis& diagnosis, Finding finding) {
  const Verdict verdict = verdict_for(finding);
  Verdict& of_method = diagnosis.methods.at(0).verdict;
  if (badness(verdict) > badness(of_method)) of_method = verdict;
  if (verdict == Verdict::wrong && !diagnosis.has_error()) diagnosis.instruction = finding.instruction;
  diagnosis.findings.push_back(std::move(finding));
  settle_verdict(diagnosis);
}

std::optional<Finding> doubt_release(Release release) {
  if (is_modelled(release)) return std::nullopt;
  const Release nearest = nearest_modelled(release);
  return Finding{
      left_unchecked(to_string(release), fmt::format("we do not model ExecuTorch {}; what we say of its runtime "
                                                     "follows the rules of {}.{}, the nearest that we do",
                                                     to_string(release), nearest.major, nearest.minor))};
}

}  // namespace dimscope
