#include "views/facts/finding_places.hpp"

#include <algorithm>

namespace dimscope {
namespace {

StepId step_of(const Subject& subject, const Finding& finding) { return finding.step.value_or(subject.program_step()); }

}  // namespace

std::optional<NodeRef> node_of(const Subject& subject, const Finding& finding) {
  if (finding.node_id) return NodeRef{step_of(subject, finding), *finding.node_id};
  return symptom_of(subject, finding);
}

std::optional<NodeRef> symptom_of(const Subject& subject, const Finding& finding) {
  return finding.instruction ? subject.node_of_instruction(*finding.instruction) : std::nullopt;
}

std::optional<NodeRef> node_of(const Subject& subject, const Finding& finding, const Operand& operand) {
  if (const auto producer = subject.node_of_value(operand.value.value_or(no_value))) return producer;
  if (operand.node) return NodeRef{step_of(subject, finding), *operand.node};
  return std::nullopt;
}

std::vector<NodeId> path_at(const Subject& subject, const Finding& finding, StepId step_id) {
  std::vector<NodeId> path;
  const auto add = [&](std::optional<NodeRef> node) {
    const Located here = node ? subject.follow(*node, step_id) : Located{};
    if (here && !std::ranges::contains(path, here.node->id)) path.push_back(here.node->id);
  };
  for (const NodeId id : finding.path) add(NodeRef{step_of(subject, finding), id});
  add(node_of(subject, finding));
  add(symptom_of(subject, finding));
  return path;
}

bool is_elsewhere(const Subject& subject, const Finding& finding) {
  return finding.method != subject.method_name && std::ranges::contains(subject.method_names, finding.method);
}

std::shared_ptr<const Diagnosis> seen_from(const Subject& subject, Diagnosis diagnosis) {
  for (Finding& finding : diagnosis.findings) {
    if (!is_elsewhere(subject, finding)) continue;
    finding.instruction.reset();
    finding.step.reset();
    finding.node_id.reset();
    finding.path.clear();
    for (Operand& operand : finding.operands) {
      operand.value.reset();
      operand.node.reset();
    }
  }
  return std::make_shared<const Diagnosis>(std::move(diagnosis));
}

}  // namespace dimscope
