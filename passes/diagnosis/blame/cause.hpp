#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "passes/diagnosis/blame/layout_origin.hpp"
#include "passes/diagnosis/detect/program_source.hpp"
#include "passes/diagnosis/detect/symptom.hpp"
#include "passes/snapshots/exported_sizes.hpp"

namespace dimscope {

/// What the inputs of a run, and the graphs' results for them, say about its faults.
struct Circumstances {
  std::optional<SizeBreach> breach;
  std::optional<Freezing> freezing;
  bool are_values_to_blame = false;         ///< The user gave them, and nothing says that the model takes them.
  bool are_sizes_to_blame = false;          ///< The user gave them, and a bare program works at its bounds.
  std::optional<LinkId> breaking_link;      ///< After it, PyTorch too would reject the graph for these inputs.
  std::map<NodeId, StepId> breaking_steps;  ///< The same inside each delegate call.
};

/// All that a rule may look at, beside the symptom.
struct Evidence {
  const Audit* audit = nullptr;  ///< Of the symptom's lane. Null for a bare program.

  // For a ProgramFault.
  const ProgramSource* source = nullptr;
  Target target;
  Circumstances circumstances;
  std::unordered_set<NodeId> failing;  ///< The nodes of all the program's faults.
  std::optional<GraphOrigins> origins_in_graph;
  std::optional<LayoutOrigins> origins_in_passes;
};

struct Cause {
  CauseKind kind = CauseKind::as_written;  ///< The rule's row sets it.
  std::optional<LinkId> link;              ///< To blame.
  std::optional<StepId> step;              ///< To blame, where that is not the link's.
  const Node* node = nullptr;              ///< Where it began.
  /// Empty if the evidence leaves one step. Otherwise the link or the step is only the likeliest of these.
  std::vector<StepId> suspects;

  const Flaw* flaw = nullptr;         ///< The wrong metadata that the link left, or may have trusted.
  std::optional<LinkId> revealed_by;  ///< The stock pass that acted on it.
  std::optional<Origin> layout;       ///< How the layout began.
  std::vector<std::string> inputs;    ///< Those whose values are to blame.
  std::optional<StepId> partitioner;  ///< The last that passed the node over.
};

/// A rule's answer: absent if it does not apply.
using Answer = std::optional<Cause>;

inline Cause cause_in(const Audit& audit, const Flaw& flaw) {
  return {.link = flaw.opened, .node = audit.after(flaw.opened).find(flaw.node), .flaw = &flaw};
}

/// Tries the rules in order. The first that knows, answers.
Cause blame(const Symptom& symptom, Evidence& evidence);

}  // namespace dimscope
