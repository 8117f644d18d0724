#include "passes/snapshots/callers_quantization.hpp"

#include <algorithm>
#include <ranges>

#include "passes/snapshots/exported_sizes.hpp"
#include "runtime/graphs/node_call.hpp"

namespace dimscope {
namespace {

Tensor applied(const Node& node, const Tensor& tensor) {
  return compute_by_kernel(bind_node(node, [&](NodeId) -> Arg { return tensor; }), *kernel_for(node.target)).at(0);
}

std::vector<NodeId> results_of(const Graph& graph) {
  return graph.output() == nullptr ? std::vector<NodeId>() : graph.output()->inputs();
}

}  // namespace

CallersQuantization::CallersQuantization(const History& history) {
  for (const LinkId link : history.links()) {
    if (history.step(link).name == "QuantizeInputs") note_inputs(history, link);
    if (history.step(link).name == "QuantizeOutputs") note_outputs(history, link);
  }
}

void CallersQuantization::note_inputs(const History& history, LinkId link) {
  const std::vector<const Node*> inputs = user_inputs(history.snapshot(start_of(link)));
  for (const NodePtr& node : history.before(link).nodes()) {
    if (node->target != "quantized_decomposed::quantize_per_tensor" || node->inputs().empty()) continue;
    const auto input = std::ranges::find(inputs, node->inputs().front(), &Node::id);
    const Node* now = input == inputs.end() ? nullptr : history.after(link).find((*input)->id);
    if (now != nullptr && now->val != (*input)->val) inputs_[input - inputs.begin()] = {end_of(link), node.get()};
  }
}

void CallersQuantization::note_outputs(const History& history, LinkId link) {
  const std::vector<NodeId> before = results_of(history.snapshot(start_of(link)));
  const std::vector<NodeId> after = results_of(history.snapshot(end_of(link)));
  for (std::size_t i = 0; i < before.size() && before.size() == after.size(); ++i) {
    const Node* node = history.before(link).find(before[i]);
    const bool dequantizes = node != nullptr && node->target == "quantized_decomposed::dequantize_per_tensor";
    if (dequantizes && after[i] != before[i]) outputs_[before.size() - 1 - i] = {end_of(link), node};
  }
}

OptionalArrays CallersQuantization::inputs_for(SnapshotId at, OptionalArrays inputs) const {
  for (const auto& [position, removed] : inputs_) {
    if (at < removed.first_without || position >= inputs.size() || !inputs[position] ||
        !is_floating(inputs[position]->dtype)) {
      continue;
    }
    inputs[position] = to_array(applied(*removed.node, to_tensor(*inputs[position])));
  }
  return inputs;
}

void CallersQuantization::restore_outputs(SnapshotId at, Evaluation& evaluation) const {
  for (const auto& [from_end, removed] : outputs_) {
    if (at < removed.first_without || from_end >= evaluation.outputs.size()) continue;
    std::optional<Tensor>& output = evaluation.outputs[evaluation.outputs.size() - 1 - from_end];
    if (output && !is_floating(output->dtype)) output = applied(*removed.node, *output);
  }
}

}  // namespace dimscope
