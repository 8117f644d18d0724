#include <algorithm>

#include "model/graph/schema.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {
namespace {

bool stays_as_it_is(const Node& node, const Schema* schema) {
  if (node.kind != NodeKind::call || !node.target.contains("::")) return true;
  return schema != nullptr && schema->out_variant.empty() &&
         std::ranges::any_of(schema->parameters, &Parameter::is_written);
}

NodeId insert_alloc(Val val, GraphEditor& editor) {
  return editor.insert({.target = std::string(targets::alloc), .val = std::move(val)});
}

}  // namespace

GraphPtr to_out_var(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::kept, [](const Node& node, GraphEditor& editor) {
    const Schema* schema = find_schema(node.target);
    if (stays_as_it_is(node, schema)) return;
    const Schema* variant = schema != nullptr ? find_schema(schema->out_variant) : nullptr;
    if (variant == nullptr) fail("{} has no out variant that we know", node.target);
    if (!node.val.present) throw CompileFailure("KeyError: 'val'");

    Node call = node;
    call.target = variant->name;
    if (call.dialect == Dialect::edge) call.dialect = Dialect::aten;
    std::erase_if(call.args, [&](const NamedArgument& argument) { return !variant->index_of(argument.name); });
    const auto outs = std::ranges::count_if(variant->parameters, &Parameter::is_out);
    std::size_t result = 0;
    for (const Parameter& parameter : variant->parameters) {
      if (!parameter.is_out) continue;
      set_argument(call, parameter.name, {insert_alloc(outs == 1 ? node.val : item_of(node.val, result++), editor)});
    }
    const NodeId last_alloc = call.inputs().back();
    editor.update(std::move(call));
    // Such an operator returns nothing, so its users read the allocation.
    if (variant->returns.empty() && outs == 1) editor.redirect_users(last_alloc);
  });
}

}  // namespace dimscope::native
