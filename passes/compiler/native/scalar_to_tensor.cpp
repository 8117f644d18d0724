#include <span>

#include "model/graph/schema.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope::native {
namespace {

/// torch.tensor(number).
std::optional<Array> as_tensor(const Argument& argument) {
  if (const auto* integer = argument.get<std::int64_t>()) return scalar_array(DType::int64, *integer);
  if (const auto* real = argument.get<double>()) return scalar_array(DType::float32, static_cast<float>(*real));
  if (const auto* flag = argument.get<bool>()) return scalar_array(DType::boolean, *flag);
  return std::nullopt;
}

bool takes_tensor(const Schema& schema, std::string_view parameter) {
  const std::optional<std::size_t> index = schema.index_of(parameter);
  return index && schema.parameters[*index].type == "Tensor";
}

NodeId insert_constant(Array array, GraphEditor& editor, Compile& compile) {
  const std::string name = fmt::format("_tensor_constant{}", compile.made_constants++);
  std::string key = fmt::format("{}-", name_of(array.dtype));
  for (const std::byte byte : array.bytes.view()) key += fmt::format("{:02x}", std::to_integer<int>(byte));
  const Val val = Val::of(make_val(array.dtype, {}, {}, compile.release));
  compile.constants.emplace(key, std::move(array));
  return editor.insert({.kind = NodeKind::get_attr, .name = name, .target = name, .val = val, .constant = key});
}

}  // namespace

GraphPtr scalar_to_tensor(const GraphPtr& graph, Compile& compile) {
  return rewrite(graph, compile, Vals::retraced, [&](const Node& node, GraphEditor& editor) {
    const Schema* schema = node.kind == NodeKind::call ? find_schema(node.target) : nullptr;
    if (schema == nullptr) return;
    std::optional<Node> changed;
    for (const auto& [name, value] : node.args) {
      std::optional<Array> array = takes_tensor(*schema, name) ? as_tensor(value) : std::nullopt;
      if (!array) continue;
      if (!changed) changed = node;
      set_argument(*changed, name, {insert_constant(std::move(*array), editor, compile)});
    }
    if (changed) editor.update(std::move(*changed));
  });
}

}  // namespace dimscope::native
