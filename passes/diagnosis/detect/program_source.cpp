#include "passes/diagnosis/detect/program_source.hpp"

#include <utility>

#include "model/program/dataflow.hpp"

namespace dimscope {
namespace {

template <class Id>
const Node* look_up(const Graph& graph, const std::vector<Id>& ids, std::optional<std::int32_t> index) {
  if (!index || *index < 0 || std::cmp_greater_equal(*index, ids.size())) return nullptr;
  const std::optional<NodeId> id = ids[*index];
  return id ? graph.find(*id) : nullptr;
}

}  // namespace

ProgramSource::ProgramSource(const Method& method)
    : bare_(program_graph(method, analyse_dataflow(method))), graph_(bare_.graph.get()) {}

ProgramSource::ProgramSource(const Audit& audit, const EmittedMethod& emitted)
    : audit_(&audit), emitted_(&emitted), graph_(&audit.last_graph()), users_(users_in(*graph_)) {}

std::optional<StepId> ProgramSource::step() const {
  return emitted_ == nullptr ? std::nullopt : std::optional(emitted_->step);
}

const Node* ProgramSource::node_of_instruction(std::optional<std::int32_t> instruction) const {
  if (emitted_ == nullptr) return look_up(*graph_, bare_.node_of_instruction, instruction);
  return look_up(*graph_, emitted_->node_of_instruction, instruction);
}

const Node* ProgramSource::node_of_value(std::optional<ValueIndex> value) const {
  const Node* node = look_up(*graph_, emitted_ == nullptr ? bare_.node_of_value : emitted_->node_of_value, value);
  if (node == nullptr || node->target != targets::alloc) return node;
  const auto users = users_.find(node->id);
  return users == users_.end() ? node : graph_->find(users->second.front());
}

std::optional<std::int32_t> ProgramSource::instruction_of(const Node& node) const {
  if (audit_ != nullptr) return std::nullopt;
  const std::int32_t instruction = bare_.instruction_of_node[std::to_underlying(node.id)];
  return instruction < 0 ? std::nullopt : std::optional(instruction);
}

const Node* ProgramSource::locate(Fault& fault) const {
  const Node* shows_at = node_of_instruction(fault.instruction);
  for (Operand& operand : fault.operands) {
    const Node* node = node_of_value(operand.value);
    operand.node = node == nullptr ? std::nullopt : std::optional(node->id);
    if (shows_at == nullptr && operand.at_fault) shows_at = node;
  }
  return shows_at;
}

}  // namespace dimscope
