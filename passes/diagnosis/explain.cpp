#include "passes/diagnosis/explain.hpp"

#include <map>
#include <utility>

#include "passes/diagnosis/merging.hpp"
#include "passes/diagnosis/wording/phrases.hpp"
#include "passes/diagnosis/wording/wording.hpp"

namespace dimscope {
namespace {

/// Faults have one cause if one link is to blame, or with no link, if their layouts began at one node.
using SharedCause = std::pair<std::optional<LinkId>, std::optional<NodeId>>;

std::optional<SharedCause> shared(const Cause& cause) {
  if (cause.link) return SharedCause{cause.link, std::nullopt};
  return cause.layout ? std::optional(SharedCause{std::nullopt, cause.node->id}) : std::nullopt;
}

}  // namespace

Finding explain(const Symptom& symptom, const Audit& audit) {
  Evidence evidence{.audit = &audit};
  const Cause cause = blame(symptom, evidence);
  Finding finding = std::visit([&](const auto& seen) { return word(seen, cause, evidence); }, symptom);
  name_suspects(finding, cause, audit.trace());
  return finding;
}

std::vector<Finding> explain(std::vector<Fault> faults, const ProgramSource& source, const Target& target,
                             const Circumstances& circumstances) {
  Evidence evidence{source.audit(), &source, target, circumstances};
  for (const Fault& fault : faults) {
    if (const Node* node = source.node_of_instruction(fault.instruction)) evidence.failing.insert(node->id);
  }
  const auto first_refusal = std::ranges::find(faults, FindingKind::kernel_refuses, &Fault::kind);

  std::vector<Finding> findings;
  std::map<SharedCause, std::size_t> first_with_cause;
  Consequences consequences;
  for (auto fault = faults.begin(); fault != faults.end(); ++fault) {
    const Node* node = source.locate(*fault);
    const Symptom symptom = ProgramFault{std::move(*fault), node, fault == first_refusal};
    const auto& seen = std::get<ProgramFault>(symptom);
    const Cause cause = blame(symptom, evidence);
    const std::optional<SharedCause> key = shared(cause);
    const std::size_t first = key ? first_with_cause.try_emplace(*key, findings.size()).first->second : findings.size();
    if (first == findings.size()) {
      findings.push_back(word(seen, cause, evidence));
    } else {
      consequences.add(first, findings[first], seen.fault);
    }
  }
  consequences.finish(findings);
  return findings;
}

Diagnosis explain(Prediction prediction, const Method& method, const Target& target) {
  Diagnosis diagnosis{prediction.verdict, prediction.error_code, prediction.instruction};
  if (!prediction.faults.empty()) {
    diagnosis.findings = explain(std::move(prediction.faults), ProgramSource(method), target);
  }
  return diagnosis;
}

}  // namespace dimscope
