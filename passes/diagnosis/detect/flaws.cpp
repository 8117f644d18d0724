#include "passes/diagnosis/detect/flaws.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "model/base/text.hpp"
#include "model/graph/schema.hpp"
#include "passes/compiler/decompose.hpp"
#include "passes/meta/strides.hpp"
#include "passes/snapshots/graph_traits.hpp"
#include "runtime/graphs/node_call.hpp"

namespace dimscope {
namespace {

using Text = std::optional<std::string>;

/// The node alone, fed by placeholders. Null unless every input is a tensor.
GraphPtr on_its_own(const Node& node, const NodeLookup& find) {
  std::vector<NodePtr> nodes;
  const std::vector<NodeId> inputs = node.inputs();
  std::set<NodeId> ids(inputs.begin(), inputs.end());
  for (const NodeId id : ids) {
    const Node* input = find(id);
    if (input == nullptr || input->val.tensor() == nullptr || id == node.id) return nullptr;
    nodes.push_back(std::make_shared<const Node>(
        Node{.id = id, .kind = NodeKind::placeholder, .name = input->name, .val = input->val}));
  }
  ids.insert(node.id);
  nodes.push_back(std::make_shared<const Node>(node));
  const NodeId output{static_cast<std::uint32_t>(*ids.rbegin()) + 1};
  if (ids.contains(output)) return nullptr;
  nodes.push_back(std::make_shared<const Node>(
      Node{.id = output, .kind = NodeKind::output, .args = {{.value = {Argument::List{{node.id}}}}}}));
  return std::make_shared<const Graph>(std::move(nodes));
}

std::string differs(std::string_view field, std::string_view own, std::string_view other, std::string_view expected) {
  return fmt::format("{} {} where {} {}", field, own, other, expected);
}

Text shape_difference(const TensorVal& val, const TensorVal& expected, std::string_view other) {
  if (val.dtype != expected.dtype) return differs("dtype", name_of(val.dtype), other, name_of(expected.dtype));
  if (!same_static_sizes(expected.sizes, val)) {
    return differs("sizes", format_sizes(val.sizes), other, format_sizes(expected.sizes));
  }
  return std::nullopt;
}

Text layout_difference(const TensorVal& val, const TensorVal& expected, std::string_view other) {
  if (val.sizes != expected.sizes || same_addresses(val, expected)) return std::nullopt;
  if (val.dim_order == expected.dim_order) {
    return differs("strides", format_order(val.strides), other, format_order(expected.strides));
  }
  return differs("dim order", format_order(val.dim_order), other, format_order(expected.dim_order));
}

Text spec_difference(const TensorSpec& spec, const TensorVal& val) {
  constexpr std::string_view other = "its val has";
  if (spec.dtype != val.dtype) return differs("dtype", name_of(spec.dtype), other, name_of(val.dtype));
  const bool holds_example = has_unbacked_size(val) || std::ranges::equal(spec.sizes, val.sizes, std::greater_equal{});
  if (!same_static_sizes(spec.sizes, val) || !holds_example) {
    return differs("sizes", format_sizes(spec.sizes), other, format_sizes(val.sizes));
  }
  if (spec.dim_order == val.dim_order || has_unbacked_size(val)) return std::nullopt;
  const bool is_order = spec.dim_order.size() == val.sizes.size() && is_permutation(spec.dim_order);
  const bool is_harmless = is_order && same_bytes(val.sizes, spec.dim_order, val.dim_order);
  return differs("dim order", format_order(spec.dim_order), other, format_order(val.dim_order)) +
         (is_harmless ? " (same bytes)" : "");
}

}  // namespace

Inference infer_through_decomposition(const Node& node, const NodeLookup& find, Release release) {
  Inference inference = infer_val(node, find, release);
  const bool may_decompose = node.target.starts_with("aten::") && kernel_for(node.target) == nullptr;
  if (inference.status != Inference::Status::unknown || !may_decompose) return inference;
  const GraphPtr alone = on_its_own(node, find);
  if (alone == nullptr) return inference;
  const GraphPtr lowered = decompose_for_evaluation(*alone, release);
  const Node* result = lowered->find(node.id);
  if (result == nullptr || result->target == node.target) return inference;
  Inference of_result = infer_val(*result, *lowered, release);
  if (!of_result.ok() || of_result.val.is_tuple || node.val.is_tuple) return inference;
  of_result.strides_known = false;
  return of_result;
}

bool needs_val(const Node& node) {
  if (node.kind != NodeKind::call) return node.kind == NodeKind::placeholder;
  if (node.target == targets::getitem) return true;
  if (const Schema* schema = find_schema(node.target)) return !schema->returns.empty();
  return node.target.contains("::") && !node.target.contains("assert");
}

Text val_against_inference(const Val& val, const Inference& inference) {
  constexpr std::string_view other = "its inputs imply";
  const Val& implied = inference.val;
  if (implied.items.empty() || val.items.empty()) return std::nullopt;
  if (val.items.size() != implied.items.size()) {
    return fmt::format("{} where {} {}", counted(val.items.size(), "result"), other, implied.items.size());
  }
  for (std::size_t i = 0; i < val.items.size(); ++i) {
    if (val.at(i) == nullptr || implied.at(i) == nullptr || has_unbacked_size(*val.at(i))) continue;
    if (Text text = shape_difference(*val.at(i), *implied.at(i), other)) return text;
    if (!inference.strides_known) continue;
    if (Text text = layout_difference(*val.at(i), *implied.at(i), other)) return text;
  }
  return std::nullopt;
}

Text val_against_data(const Val& val, const Array& data) {
  if (val.tensor() == nullptr) return std::nullopt;
  return shape_difference(*val.tensor(), {.dtype = data.dtype, .sizes = data.sizes}, "its data has");
}

Text spec_against_val(const Spec& spec, const Val& val) {
  for (std::size_t i = 0; i < val.items.size(); ++i) {
    if (spec.at(i) == nullptr || val.at(i) == nullptr) continue;
    if (Text text = spec_difference(*spec.at(i), *val.at(i))) return text;
  }
  return std::nullopt;
}

Text misplaced_input(const Node& node, const Graph& graph) {
  const std::optional<std::size_t> position = graph.index_of(node.id);
  for (const NodeId id : node.inputs()) {
    const std::optional<std::size_t> input = graph.index_of(id);
    if (!input) return "it reads a node that is not in the graph";
    if (input >= position) {
      return fmt::format("it reads {}, which is not defined before it", graph.nodes()[*input]->name);
    }
  }
  return std::nullopt;
}

}  // namespace dimscope
