#include "runtime/backends/xnnpack/conventions.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <unordered_map>

#include "model/base/error.hpp"
#include "runtime/backends/spelling.hpp"

namespace dimscope::xnnpack {
namespace {

constexpr std::string_view layout_pass = "ChannelsLastTaggedReshapePass";
constexpr std::array<std::int64_t, 4> to_nhwc = {0, 2, 3, 1};
constexpr std::array<std::int64_t, 4> to_nchw = {0, 3, 1, 2};

bool is_one_of(const Node& node, std::initializer_list<std::string_view> names) {
  return node.kind == NodeKind::call && std::ranges::contains(names, short_operator_name(node.target));
}

/// FuseActivationPass removes a relu or a hardtanh, and leaves its bounds on the node before it.
std::optional<std::array<double, 2>> fused_bounds(const Node& node) {
  const auto lowest = node.extras.find("XNN_FUSED_ACTIVATION.output_min");
  const auto highest = node.extras.find("XNN_FUSED_ACTIVATION.output_max");
  // Passes copy a node's meta to the nodes that they put round it, where the key means nothing.
  if (lowest == node.extras.end() || !is_one_of(node, {"add", "convolution", "linear", "mul", "sub"})) {
    return std::nullopt;
  }
  if (highest == node.extras.end()) fail("the fused activation of {} has no upper bound", node.name);
  return std::array{std::strtod(lowest->second.c_str(), nullptr), std::strtod(highest->second.c_str(), nullptr)};
}

/// The blob has no dim orders. Each activation of rank 4 is NCHW or NHWC, as the copies before it have left it, and a
/// node takes it to be what the node itself needs. The serializer permutes weights to fit.
class Layouts {
 public:
  /// The node with each operand as it is really read.
  Node as_read(const Node& node, Spelling& spelling) {
    Node changed = node;
    std::optional<bool> expected = own_layout(node);
    const bool must_agree =
        expected ? !is_one_of(node, {"_to_copy"}) : is_one_of(node, {"add", "div", "maximum", "minimum", "mul", "sub"});
    for (NamedArgument& argument : changed.args) {
      const auto* id = argument.value.get<NodeId>();
      const auto operand = id == nullptr ? is_nhwc_.end() : is_nhwc_.find(*id);
      if (operand == is_nhwc_.end()) continue;
      if (!expected) expected = operand->second;
      if (must_agree && *expected != operand->second) {
        argument.value = {spelling.add_permute(*id, *expected ? to_nchw : to_nhwc)};
      }
    }
    const TensorVal* val = node.val.at(0);
    if (expected && val != nullptr && val->sizes.size() == 4) is_nhwc_[node.id] = *expected;
    return changed;
  }

 private:
  /// Whether the node gives NHWC, where that does not follow from its operands.
  static std::optional<bool> own_layout(const Node& node) {
    const TensorVal* val = node.val.at(0);
    if (val == nullptr || val->sizes.size() != 4) return std::nullopt;
    if (node.kind == NodeKind::placeholder && node.constant.empty()) {
      return !same_bytes(val->sizes, val->dim_order, contiguous_order(4));
    }
    if (is_one_of(node, {"avg_pool2d", "convolution", "max_pool2d", "upsample_bilinear2d"})) return true;
    const Argument* format = is_one_of(node, {"_to_copy"}) ? node.arg("memory_format") : nullptr;
    if (format == nullptr || format->is_none() || *format == Argument{MemoryFormat::preserve}) return std::nullopt;
    return *format == Argument{MemoryFormat::channels_last};
  }

  std::unordered_map<NodeId, bool> is_nhwc_;
};

}  // namespace

GraphPtr spell_out(const Graph& graph, const Pipeline& pipeline) {
  const bool has_layouts = pipeline.has_run(layout_pass);
  if (!has_layouts &&
      std::ranges::none_of(graph.nodes(), [](const NodePtr& node) { return fused_bounds(*node).has_value(); })) {
    return nullptr;
  }
  Spelling spelling(graph);
  Layouts layouts;
  for (const NodePtr& node : graph.nodes()) {
    const Node read = has_layouts ? layouts.as_read(*node, spelling) : *node;
    const auto bounds = fused_bounds(read);
    if (!bounds && read.args == node->args) {
      spelling.keep(node);
      continue;
    }
    const NodeId result = spelling.add(read);
    if (bounds) {
      spelling.add_call("aten::clamp", {{"self", {result}}, {"min", {(*bounds)[0]}}, {"max", {(*bounds)[1]}}},
                        read.val);
    }
    spelling.stand_for(*node);
  }
  return std::move(spelling).finish();
}

}  // namespace dimscope::xnnpack
