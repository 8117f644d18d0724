#include <algorithm>
#include <ranges>

#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {

bool cancels(const Node& dequantize, const Node& quantize) {
  const auto is = [](const Node& node, std::string_view direction) {
    return node.target == fmt::format("quantized_decomposed::{}_per_tensor", direction) ||
           node.target == fmt::format("quantized_decomposed::{}_per_channel", direction);
  };
  const auto parameters = [](const Node& node) {
    return node.args | std::views::drop(1) |
           std::views::filter([](const auto& arg) { return arg.name != "out_dtype"; });
  };
  return is(dequantize, "dequantize") && is(quantize, "quantize") && first_input(quantize) == dequantize.id &&
         std::ranges::equal(parameters(dequantize), parameters(quantize));
}

GraphPtr fold_dequantize_quantize(const GraphPtr& graph, Compile& compile) {
  return without_dead_code(rewrite(graph, compile, Vals::kept, [](const Node& node, GraphEditor& editor) {
    if (!node.target.starts_with("quantized_decomposed::quantize")) return;
    const Node& input = editor[first_input(node)];
    if (cancels(input, node)) editor.replace(first_input(input));
  }));
}

}  // namespace dimscope::native
