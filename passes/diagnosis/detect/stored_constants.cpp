#include "passes/diagnosis/detect/stored_constants.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "model/base/since.hpp"
#include "runtime/backends/backend.hpp"

namespace dimscope {
namespace {

/// A tensor of the program that stands for one of the model's own.
struct Stored {
  ValueIndex index;
  const TensorValue* value;
  const Node* node;
  const Array* original;
};

std::vector<Stored> stored_tensors(const Audit& audit, const Emitted& emitted) {
  std::vector<Stored> stored;
  const auto count = static_cast<ValueIndex>(std::min(emitted.map.node_of_value.size(), emitted.method.values.size()));
  for (ValueIndex index = 0; index < count; ++index) {
    const std::optional<NodeId> id = emitted.map.node_of_value[index];
    const Node* node = id ? audit.last_graph().find(*id) : nullptr;
    if (node == nullptr || emitted.method.tensor(index) == nullptr) continue;
    const auto original = audit.trace().constants.find(node->constant);
    if (original != audit.trace().constants.end()) {
      stored.push_back({index, emitted.method.tensor(index), node, &original->second});
    }
  }
  return stored;
}

/// Its label, unless every kernel that reads it takes no notice of that.
DimOrder order_read_in(const Stored& stored, const Graph& graph) {
  if (is_contiguous_order(stored.value->dim_order)) return stored.value->dim_order;
  for (const NodePtr& node : graph.nodes()) {
    if (!std::ranges::contains(node->inputs(), stored.node->id)) continue;
    const auto argument = std::ranges::find(node->args, Argument{stored.node->id}, &NamedArgument::value);
    if (argument == node->args.end() || !ignores_dim_order(node->target, argument->name)) {
      return stored.value->dim_order;
    }
  }
  return contiguous_order(stored.value->sizes.size());
}

bool holds_its_original(const Stored& stored, const Program& program, const DimOrder& order) {
  const std::optional<Bytes> bytes = program.contents_of(*stored.value);
  const bool is_comparable = bytes && stored.value->dtype == stored.original->dtype &&
                             stored.value->sizes == stored.original->sizes && is_permutation(stored.value->dim_order) &&
                             bytes->size() == stored.original->bytes.size();
  return !is_comparable || with_dim_order(*stored.original, order).bytes.text() == bytes->text();
}

std::vector<Stored> lost_state(const Audit& audit, const Emitted& emitted) {
  std::vector<Stored> lost = stored_tensors(audit, emitted);
  std::erase_if(lost, [](const Stored& stored) {
    if (stored.value->contents != Contents::none) return true;
    return std::ranges::all_of(stored.original->bytes.view(), [](std::byte byte) { return byte == std::byte{}; });
  });
  return lost;
}

std::vector<TrueContents> true_contents(const std::vector<Stored>& tensors) {
  std::vector<TrueContents> contents;
  for (const Stored& stored : tensors) contents.push_back({stored.index, stored.node, *stored.original});
  return contents;
}

std::vector<Stored> misstored(const Audit& audit, const Emitted& emitted, Constants which) {
  std::vector<Stored> faulty = stored_tensors(audit, emitted);
  std::erase_if(faulty, [&](const Stored& stored) {
    const bool is_usual =
        is_contiguous_order(stored.value->dim_order) && is_contiguous_order(stored.original->dim_order);
    return (is_usual && which == Constants::unusual) ||
           holds_its_original(stored, emitted.program, order_read_in(stored, audit.last_graph()));
  });
  return faulty;
}

}  // namespace

std::vector<TrueContents> misstored_constants(const Audit& audit, const Emitted& emitted, Constants which) {
  return true_contents(misstored(audit, emitted, which));
}

std::vector<TrueContents> lost_initial_values(const Audit& audit, const Emitted& emitted) {
  return true_contents(lost_state(audit, emitted));
}

Array as_stored(const Emitted& emitted, const TrueContents& weight) {
  const TensorValue& tensor = *emitted.method.tensor(weight.value);
  return {tensor.dtype, tensor.sizes, tensor.dim_order, emitted.program.contents_of(tensor).value()};
}

std::optional<ValueIndex> weight_in_doubt(const Method& method, Release release) {
  const auto is_in_doubt = [](const Value& value) {
    const auto* tensor = std::get_if<TensorValue>(&value);
    return tensor != nullptr && tensor->contents != Contents::none &&
           !same_bytes(tensor->sizes, tensor->dim_order, contiguous_order(tensor->sizes.size()));
  };
  const auto found = std::ranges::find_if(method.values, is_in_doubt);
  if (release >= since::weights_are_stored_in_their_dim_order || found == method.values.end()) return std::nullopt;
  return static_cast<ValueIndex>(found - method.values.begin());
}

}  // namespace dimscope
