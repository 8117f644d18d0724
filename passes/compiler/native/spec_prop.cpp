#include <algorithm>

#include "model/base/since.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"
#include "runtime/contract/kernel.hpp"

namespace dimscope::native {
namespace {

TensorSpec spec_from(const TensorVal& val, Release release) {
  if (std::ranges::contains(val.strides, 0)) {
    throw CompileFailure(fmt::format("{}: a spec cannot hold strides {}, which include a 0",
                                     release < since::zero_stride_raises_runtime_error ? "ValueError" : "RuntimeError",
                                     format_order(val.strides)));
  }
  return {.dtype = val.dtype, .sizes = val.sizes, .dim_order = compiler_dim_order(val.sizes, val.strides, release)};
}

Spec spec_from(const Val& val, Release release) {
  Spec spec{.present = val.present, .is_tuple = val.is_tuple, .scalar = val.scalar};
  for (const auto& item : val.items) {
    spec.items.push_back(item ? std::optional(spec_from(*item, release)) : std::nullopt);
  }
  return spec;
}

Spec spec_for(const Node& node, const GraphEditor& editor, Release release) {
  if (node.kind == NodeKind::output) return gather_results(node, editor, &Node::spec);
  if (node.target == targets::getitem) return item_of(editor[first_input(node)].spec, item_index(node));
  // A backend may have chosen a delegate's specs, and they are kept even if its val has moved on.
  if (node.target == targets::delegate && node.spec.present) return node.spec;
  return spec_from(node.val, release);
}

/// The rejected fix for the clone fault, which overrules both the val and the dim_order argument.
void follow_first_input(Node& node, const GraphEditor& editor) {
  const bool is_clone = node.target == "aten::clone" || node.target == "dim_order_ops::_clone_dim_order";
  if ((!is_clone && !is_pointwise(node.target)) || node.spec.tensor() == nullptr) return;
  const TensorSpec* input = editor[first_input(node)].spec.tensor();
  TensorSpec spec = *node.spec.tensor();
  if (input == nullptr || input->sizes.size() != spec.sizes.size()) return;
  spec.dim_order = input->dim_order;
  node.spec = Spec::of(std::move(spec));
}

}  // namespace

GraphPtr spec_prop(const GraphPtr& graph, Compile& compile) {
  const std::string_view variant = compile.variant("SpecPropPass");
  bool has_returned = false;
  return rewrite(retrace(graph, compile), compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    if (has_returned) return;
    Node specified = node;
    specified.spec = spec_for(node, editor, compile.release);
    if (variant == "follow-input") follow_first_input(specified, editor);
    has_returned = variant == "stop-at-delegate" && node.target == targets::delegate;
    editor.update(std::move(specified));
  });
}

GraphPtr mark_constant_specs(const GraphPtr& graph, Compile& compile) {
  const std::vector<const Node*> mutated = mutated_placeholders(*graph);
  return rewrite(graph, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    const bool is_weight = node.kind == NodeKind::placeholder && node.role != InputRole::user_input;
    if (!is_weight || node.spec.tensor() == nullptr || std::ranges::contains(mutated, node.id, &Node::id)) return;
    TensorSpec spec = *node.spec.tensor();
    spec.is_const = true;
    Node constant = node;
    constant.spec = Spec::of(std::move(spec));
    editor.update(std::move(constant));
  });
}

}  // namespace dimscope::native
