#include "passes/snapshots/disagreement.hpp"

#include <algorithm>

#include "model/base/text.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

double widest_rounding(const Graph& graph) {
  double widest = Tolerance::of_graph(DType::float32).relative;
  for (const NodePtr& node : graph.nodes()) {
    if (const TensorVal* val = node->val.at(0)) widest = std::max(widest, Tolerance::of_graph(val->dtype).relative);
  }
  for (const auto& [name, inner] : graph.subgraphs()) widest = std::max(widest, widest_rounding(*inner));
  return widest;
}

bool is_quantized(const NodePtr& node) {
  if (node->kind == NodeKind::call) {
    return !is_observer(*node) && (node->target.contains("quantize") || node->target.contains("FakeQuant"));
  }
  return !node->constant.empty() && node->val.at(0) != nullptr && node->val.at(0)->dtype == DType::int8;
}

}  // namespace

Tolerance tolerance_for(const Graph& graph) {
  return {.relative = widest_rounding(graph), .is_quantized = count_quantized(graph) > 0};
}

std::size_t count_quantized(const Graph& graph) {
  std::size_t count = std::ranges::count_if(graph.nodes(), is_quantized);
  for (const auto& [name, inner] : graph.subgraphs()) count += count_quantized(*inner);
  return count;
}

bool rounds_elsewhere(const Graph& before, const Graph& after) {
  const auto gives_codes = [](const NodePtr& node) {
    const bool has_codes = node->val.at(0) != nullptr && holds_codes(node->val.at(0)->dtype);
    return node->kind == NodeKind::call && (has_codes || !node->output_qparams.empty());
  };
  const auto rounds = [](const NodePtr& node) { return quantizes(*node); };
  const auto gained = [&](auto has) {
    return std::ranges::count_if(after.nodes(), has) - std::ranges::count_if(before.nodes(), has);
  };
  return gained(rounds) > 0 || (gained(rounds) < 0 && gained(gives_codes) < 0);
}

std::optional<Disagreement> first_retyped(const Evaluation& actual, const Evaluation& expected, std::size_t outputs) {
  outputs = std::min({outputs, expected.outputs.size(), actual.outputs.size()});
  for (std::size_t from_end = outputs; from_end-- > 0;) {
    const std::optional<Tensor>& wanted = expected.outputs[expected.outputs.size() - 1 - from_end];
    const std::optional<Tensor>& got = actual.outputs[actual.outputs.size() - 1 - from_end];
    if (wanted && got && got->dtype != wanted->dtype) {
      return Disagreement{fmt::format("output {}", outputs - 1 - from_end), from_end, got, *wanted};
    }
  }
  return std::nullopt;
}

std::optional<Disagreement> first_disagreement(const Evaluation& actual, const Evaluation& expected,
                                               std::size_t outputs, const Tolerance& tolerance) {
  if (actual.stray || expected.stray) {
    if (!actual.stray || expected.stray) return std::nullopt;
    return Disagreement{"the argument of " + actual.stray->name, std::nullopt, actual.stray->given,
                        actual.stray->recorded};
  }
  outputs = std::min(outputs, expected.outputs.size());
  for (std::size_t from_end = outputs; from_end-- > 0;) {
    const std::optional<Tensor>& wanted = *(expected.outputs.rbegin() + static_cast<std::ptrdiff_t>(from_end));
    if (!wanted) continue;
    Disagreement found{fmt::format("output {}", outputs - 1 - from_end), from_end, std::nullopt, *wanted};
    if (from_end >= actual.outputs.size()) return found;
    found.actual = *(actual.outputs.rbegin() + static_cast<std::ptrdiff_t>(from_end));
    if (found.actual && !tolerance.accepts(*found.actual, *wanted)) return found;
  }
  for (const auto& [name, wanted] : expected.mutated) {
    const auto got = actual.mutated.find(name);
    if (got != actual.mutated.end() && !tolerance.accepts(got->second, wanted)) {
      return Disagreement{fmt::format("the new value of {}", name), std::nullopt, got->second, wanted};
    }
  }
  return std::nullopt;
}

}  // namespace dimscope
