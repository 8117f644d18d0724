#include "passes/snapshots/disagreement.hpp"

#include <algorithm>

#include "model/base/text.hpp"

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
  if (node->kind == NodeKind::call) return node->target.contains("quantize") || node->target.contains("FakeQuant");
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

std::optional<Disagreement> first_disagreement(const Evaluation& actual, const Evaluation& expected,
                                               std::size_t outputs, const Tolerance& tolerance) {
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
