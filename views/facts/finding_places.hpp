#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/finding.hpp"
#include "views/facts/subject.hpp"

namespace dimscope {

/// The node that a finding names, which for a fault that a pass caused is where it began.
std::optional<NodeRef> node_of(const Subject& subject, const Finding& finding);
/// The instruction's node, where the fault shows.
std::optional<NodeRef> symptom_of(const Subject& subject, const Finding& finding);
std::optional<NodeRef> node_of(const Subject& subject, const Finding& finding, const Operand& operand);
/// The finding's nodes, from cause to symptom, as they are at `step`.
std::vector<NodeId> path_at(const Subject& subject, const Finding& finding, StepId step_id);

/// Whether the finding is about another of the file's methods than the one that is shown.
bool is_elsewhere(const Subject& subject, const Finding& finding);

/// The diagnosis of all methods, in which only the findings of the one that is shown point at nodes.
std::shared_ptr<const Diagnosis> seen_from(const Subject& subject, Diagnosis diagnosis);

}  // namespace dimscope
