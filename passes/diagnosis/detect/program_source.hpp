#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "model/program/program.hpp"
#include "model/program/program_graph.hpp"
#include "passes/diagnosis/detect/audit.hpp"
#include "runtime/interpreter/fault.hpp"

namespace dimscope {

/// The graph that a method's instructions stand for: the last snapshot of its compile, else the method itself as one.
class ProgramSource {
 public:
  explicit ProgramSource(const Method& method);
  ProgramSource(const Audit& audit, const EmittedMethod& emitted);

  /// Null for a bare program.
  [[nodiscard]] const Audit* audit() const { return audit_; }
  [[nodiscard]] const Graph& graph() const { return *graph_; }
  /// The emitter's step, for a compile.
  [[nodiscard]] std::optional<StepId> step() const;

  [[nodiscard]] const Node* node_of_instruction(std::optional<std::int32_t> instruction) const;
  /// For a bare program's node.
  [[nodiscard]] std::optional<std::int32_t> instruction_of(const Node& node) const;

  /// Gives the fault's operands their nodes, and returns the node at which it shows. Null if there is none.
  const Node* locate(Fault& fault) const;

 private:
  /// The node that computes the value, and not the alloc node that holds it.
  [[nodiscard]] const Node* node_of_value(std::optional<ValueIndex> value) const;

  const Audit* audit_ = nullptr;
  const EmittedMethod* emitted_ = nullptr;
  ProgramGraph bare_;
  const Graph* graph_;
  std::unordered_map<NodeId, std::vector<NodeId>> users_;
};

}  // namespace dimscope
