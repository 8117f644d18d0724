#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "passes/diagnosis/detect/bisection.hpp"
#include "passes/diagnosis/detect/blob_divergence.hpp"
#include "passes/diagnosis/detect/divergence.hpp"
#include "passes/diagnosis/detect/stored_constants.hpp"
#include "runtime/interpreter/fault.hpp"

// What the detectors saw. blame/ finds its cause, and wording/ makes a Finding of both.

namespace dimscope {

/// The runtime refuses the program, or gets it wrong.
struct ProgramFault {
  Fault fault;
  const Node* node = nullptr;  ///< Where it shows in the ProgramSource, if anywhere.
  bool is_first_refusal = false;
};

/// A val or a spec is missing or wrong.
struct BadMeta {
  const Flaw* flaw = nullptr;
};

/// An exception ended the compile.
struct StepRaised {
  StepId step;
  SnapshotId given;  ///< What the step was given, or for a stage what its passes left.
};

/// The emitter raised nothing, and wrote a program that is not well formed.
struct InvalidProgram {
  StepId emitter;
};

/// Two graphs, or PyTorch and a graph, give different results.
struct ValuesPart {
  ValueChange change;
  LinkId first;                  ///< The first link between the two.
  std::vector<LinkId> suspects;  ///< Those that change what the graph says. None if only an export lies between.
  std::optional<Divergence> divergence;
  std::optional<std::string> obstacle;  ///< Why the snapshots between the suspects cannot be run.
};

/// The program does not compute what its last graph does.
struct ProgramDeparts {
  ValueChange change;
  const Emitted* emitted = nullptr;
};

/// A blob computes one node otherwise than the graph that it was written from.
struct BlobDeparts {
  BlobDivergence divergence;
};

/// After a link the graph no longer draws some of its random numbers.
struct DrawLost {
  LinkId link;
  const Node* draw = nullptr;  ///< Before the link.
};

/// The program does not hold the model's own values for some tensors.
struct WrongContents {
  enum class Of : std::uint8_t { weights, initial_values };

  Of of = Of::weights;
  std::vector<TrueContents> tensors;
  const Emitted* emitted = nullptr;
  std::optional<ValueChange> change;  ///< What a run showed to follow from it.
};

/// Something amiss that has a culprit to look for.
using Symptom = std::variant<ProgramFault, BadMeta, StepRaised, InvalidProgram, ValuesPart, ProgramDeparts, BlobDeparts,
                             DrawLost, WrongContents>;

/// Of a step that has a failure. `history` is of its lane.
Symptom symptom_of_failure(const History& history, StepId step);

/// Absent if rounding explains the change. `emitted` is null for a lane that has no program.
std::optional<Symptom> symptom_of_change(const Audit& audit, Bisection& bisection, const ValueChange& change,
                                         const Emitted* emitted);

std::optional<DrawLost> lost_draw(const History& history);
std::optional<WrongContents> wrong_weights(const Audit& audit, const Emitted& emitted, Constants which);
std::optional<WrongContents> wrong_initial_values(const Audit& audit, const Emitted& emitted);

}  // namespace dimscope
