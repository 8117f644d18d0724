#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "model/program/program.hpp"
#include "model/program/program_graph.hpp"
#include "passes/diagnosis/blame/layout_origin.hpp"
#include "passes/diagnosis/detect/audit.hpp"

namespace dimscope {

/// The graph that a method's instructions stand for: the last snapshot of its compile, else the method itself as one.
class Scene {
 public:
  explicit Scene(const Method& method);
  Scene(const Audit& audit, const EmittedMethod& emitted);

  /// Null for a bare program.
  [[nodiscard]] const Audit* audit() const { return audit_; }
  [[nodiscard]] const Graph& graph() const { return *graph_; }
  /// The emitter's step, for a compile.
  [[nodiscard]] std::optional<std::size_t> step() const;

  [[nodiscard]] const Node* node_of_instruction(std::optional<std::int32_t> instruction) const;
  /// The node that computes the value, and not the alloc node that holds it.
  [[nodiscard]] const Node* node_of_value(std::optional<ValueIndex> value) const;
  /// For a bare program's node.
  [[nodiscard]] std::optional<std::int32_t> instruction_of(const Node& node) const;

  /// Where the layout that `user` reads from `operand` began. Both are of the last state, unless `state` is given.
  [[nodiscard]] Origin origin_of(const Node& operand, const Node* user, std::optional<std::size_t> state = {});

 private:
  const Audit* audit_ = nullptr;
  const EmittedMethod* emitted_ = nullptr;
  ProgramGraph bare_;
  const Graph* graph_;
  GraphOrigins origins_;
  std::optional<LayoutOrigins> origins_in_passes_;
  std::unordered_map<NodeId, std::vector<NodeId>> users_;
};

}  // namespace dimscope
