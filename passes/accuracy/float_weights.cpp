#include "passes/accuracy/float_weights.hpp"

#include <algorithm>
#include <ranges>

#include "passes/accuracy/partial_run.hpp"
#include "passes/snapshots/exported_sizes.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

std::pair<std::string, std::string> key_of(const Node& codes) {
  return {codes.constant, codes.target.substr(codes.target.rfind('.') + 1)};
}

}  // namespace

FloatWeights::FloatWeights(const History& history) : trace_(history.trace()) {
  for (const Step& step : trace_.steps) {
    if (step.changed && step.parent && trace_.steps[*step.parent].kind == StepKind::quantizer) {
      note_folded(step, step.lane == history.lane());
    }
  }
}

/// A step that folds puts codes in the place of a quantize node.
void FloatWeights::note_folded(const Step& step, bool is_own) {
  std::vector<const Node*> codes;
  Argument::List sources;
  for (const NodePtr& node : step.after->nodes()) {
    const Node* old = dequantizes(*node) ? step.before->find(node->id) : nullptr;
    const Node* now_read = old == nullptr ? nullptr : first_input(*node, *step.after);
    const Node* then_read = old == nullptr ? nullptr : first_input(*old, *step.before);
    if (now_read == nullptr || then_read == nullptr || now_read->constant.empty() || !quantizes(*then_read)) continue;
    if (first_input(*then_read, *step.before) == nullptr) continue;
    codes.push_back(now_read);
    sources.push_back(then_read->args.front().value);
  }
  if (codes.empty()) return;
  const OptionalArrays no_inputs(user_inputs(*step.before).size());
  const auto weights = compute_part({step.before->nodes(), step.before->subgraphs(), trace_, no_inputs}, sources, {});
  for (const auto& [node, weight] : std::views::zip(codes, weights)) {
    if (weight && (is_own || !folded_.contains(key_of(*node)))) folded_[key_of(*node)] = *weight;
  }
}

/// Two weights can have the same codes under different scales.
const FloatWeight* FloatWeights::replaced_by(const Node& dequantize, const Graph& graph) const {
  const FloatWeight* best = nullptr;
  std::ptrdiff_t most_parts = 0;
  for (const FloatWeight& weight : trace_.float_weights) {
    const auto is_part = [&](NodeId id) {
      return graph.find(id) != nullptr && std::ranges::contains(weight.parts, graph.find(id)->constant);
    };
    if (!is_part(first_input(dequantize, graph)->id)) continue;
    const std::ptrdiff_t parts = std::ranges::count_if(dequantize.inputs(), is_part);
    if (parts > most_parts) std::tie(best, most_parts) = std::pair(&weight, parts);
  }
  return best;
}

std::optional<FloatWeights::Found> FloatWeights::behind(const Node& dequantize, const Graph& graph) const {
  const Node& codes = *first_input(dequantize, graph);
  const auto folded = folded_.find(key_of(codes));
  const FloatWeight* replaced = replaced_by(dequantize, graph);
  if (folded == folded_.end() && replaced == nullptr) return std::nullopt;
  const Tensor values = replaced == nullptr ? folded->second : to_tensor(replaced->values);
  const TensorVal* val = dequantize.val.tensor();
  if (val != nullptr && val->sizes != values.sizes) return std::nullopt;
  return Found{val == nullptr || val->dtype == values.dtype ? values : contiguous(values, val->dtype), replaced};
}

}  // namespace dimscope
