#include <algorithm>
#include <array>
#include <map>

#include "model/base/since.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {
namespace {

bool wants_one_dtype(std::string_view target, Release release) {
  constexpr std::array promoted{"aten::add.Tensor", "aten::mul.Tensor",      "aten::sub.Tensor",
                                "aten::div.Tensor", "aten::div.Tensor_mode", "aten::minimum"};
  return std::ranges::contains(promoted, target) || (target == "aten::cat" && release >= since::cat_gets_one_dtype);
}

}  // namespace

GraphPtr remove_mixed_types(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::retraced, [&](const Node& node, GraphEditor& editor) {
    if (!wants_one_dtype(node.target, compile.release) || node.val.tensor() == nullptr) return;
    // For each of these operators the promoted dtype is the result's.
    const DType dtype = node.val.tensor()->dtype;
    std::map<NodeId, NodeId> casts;
    Node promoted = node;
    map_inputs(promoted, [&](NodeId input) {
      if (editor.val(input).dtype == dtype) return input;
      if (!casts.contains(input) || compile.release < since::operands_share_a_cast) {
        casts[input] = editor.insert_call("aten::_to_copy", {{"self", {input}}, {"dtype", {dtype}}});
      }
      return casts.at(input);
    });
    editor.update(std::move(promoted));
  });
}

}  // namespace dimscope::native
