#include "passes/diagnosis/detect/shared_state.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "model/base/text.hpp"
#include "model/program/dataflow.hpp"
#include "passes/snapshots/exported_sizes.hpp"

namespace dimscope {
namespace {

/// What one method has of one buffer.
struct Holding {
  const Method* method = nullptr;
  Dims sizes;
  bool is_written = false;
  const TensorValue* tensor = nullptr;  ///< Null if a delegate took it, or the compiler folded it away.

  /// Arena 1 is each method's own scratch space.
  [[nodiscard]] std::optional<Allocation> shared_place() const {
    return tensor != nullptr && tensor->allocation && tensor->allocation->arena > 1 ? tensor->allocation : std::nullopt;
  }
};

/// By the buffer's name.
using Holdings = std::map<std::string, std::vector<Holding>>;

std::set<std::string> mutated_in(const History& history) {
  std::set<std::string> names;
  for (const SnapshotId at : history.snapshots()) {
    if (const Node* output = history.snapshot(at).output()) names.insert_range(output->mutates);
  }
  return names;
}

void add_traced(Holdings& holdings, const History& history, const Method& method, const EmittedMethod& emitted) {
  const std::set<std::string> mutated = mutated_in(history);
  std::map<std::string, const TensorValue*> tensors;
  for (ValueIndex value = 0; value < std::ssize(emitted.node_of_value); ++value) {
    const std::optional<NodeId> id = emitted.node_of_value[value];
    const Node* node = id ? history.last_graph().find(*id) : nullptr;
    if (node != nullptr && node->role == InputRole::buffer) tensors.try_emplace(node->target, method.tensor(value));
  }
  const Graph& exported = history.snapshot(exported_snapshot(history));
  const auto users = users_in(exported);
  for (const NodePtr& node : exported.nodes()) {
    if (node->role != InputRole::buffer || node->val.tensor() == nullptr || !users.contains(node->id)) continue;
    holdings[node->target].push_back(
        {&method, node->val.tensor()->sizes, mutated.contains(node->target), tensors[node->target]});
  }
}

void add_bare(Holdings& holdings, const Method& method) {
  const Dataflow flow = analyse_dataflow(method);
  for (ValueIndex value = 0; value < std::ssize(method.values); ++value) {
    const TensorValue* tensor = method.tensor(value);
    if (tensor == nullptr || flow.values[value].view_of != no_value) continue;
    const bool is_state = flow.values[value].is_state;
    const Holding holding{&method, tensor->sizes, is_state && flow.values[value].writer != before_first_instruction,
                          tensor};
    if (!tensor->name.empty()) {
      holdings[tensor->name].push_back(holding);
    } else if (const auto place = holding.shared_place(); place && is_state) {
      holdings[fmt::format("the buffer at byte {} of arena {}", place->offset, place->arena)].push_back(holding);
    }
  }
}

using Gap = StateGap::Kind;

std::optional<Gap> gap_of(const Holding& writer, const Holding& other) {
  if (other.shared_place() && other.shared_place() == writer.shared_place()) {
    return other.tensor->contents == Contents::none ? std::nullopt : std::optional(Gap::reset);
  }
  return other.is_written ? Gap::own_copy : Gap::frozen_copy;
}

}  // namespace

std::vector<StateGap> find_state_gaps(const Document& document) {
  if (!document.program || document.program->methods.size() < 2) return {};
  Holdings holdings;
  for (const Method& method : document.program->methods) {
    const EmittedMethod* emitted = document.trace ? document.trace->emitted(*document.program, method.name) : nullptr;
    if (emitted != nullptr) add_traced(holdings, History(*document.trace, emitted->lane), method, *emitted);
    if (emitted == nullptr) add_bare(holdings, method);
  }

  std::map<std::tuple<Gap, std::string, std::string>, std::vector<std::string>> buffers;
  for (const auto& [name, holders] : holdings) {
    const auto writer = std::ranges::find_if(holders, &Holding::is_written);
    if (writer == holders.end()) continue;
    for (const Holding& other : holders) {
      if (other.method == writer->method || other.sizes != writer->sizes) continue;
      if (const auto gap = gap_of(*writer, other)) {
        buffers[{*gap, writer->method->name, other.method->name}].push_back(name);
      }
    }
  }
  std::vector<StateGap> gaps;
  for (const auto& [key, names] : buffers) {
    const auto& [gap, writer, other] = key;
    gaps.push_back({gap, writer, other, names});
  }
  return gaps;
}

}  // namespace dimscope
