#include "passes/compiler/backends/cadence/quant_fusion.hpp"

#include "passes/compiler/graph_editor.hpp"
#include "runtime/backends/cadence/backend.hpp"

namespace dimscope::cadence {
namespace {

constexpr std::string_view fused_operator = "cadence::quantized_w8a32_conv";
constexpr std::string_view fusion = "QuantFusion";
constexpr std::string_view conv_pattern = "MixedW8A32ConvPattern";

constexpr Release since_permutes_have_a_val{1, 2};
constexpr Release since_shapes_are_guarded{1, 3};

const Node* dequantized(const Node& conv, std::string_view parameter, const GraphEditor& editor) {
  const Argument* argument = conv.arg(parameter);
  if (argument == nullptr || argument->get<NodeId>() == nullptr) return nullptr;
  const Node& producer = editor[*argument->get<NodeId>()];
  const bool is_dequantize = producer.target == "quantized_decomposed::dequantize_per_tensor";
  return is_dequantize && producer.arg("scale") != nullptr ? &producer : nullptr;
}

/// Why the fused operator cannot take these sizes, or "" if it can.
std::string kernel_objection(const Dims& input, const Dims& weight) {
  if (weight[0] % channel_multiple != 0) return fmt::format("its {} output channels are no multiple of 4", weight[0]);
  if (weight[1] % channel_multiple != 0) return fmt::format("its {} input channels are no multiple of 4", weight[1]);
  if (weight[2] != kernel_length) return fmt::format("its kernel is {} long, not 3", weight[2]);
  if (input[2] < kernel_length) return fmt::format("its input is {} long, shorter than the kernel", input[2]);
  return {};
}

struct Decision {
  bool fuses = false;
  std::string reason;
};

/// MixedW8A32ConvPattern.
Decision decide(const Node& conv, const GraphEditor& editor, std::string_view guards) {
  if (conv.args.size() != 3 || conv.inputs().size() != 3) {
    return {false, "it lacks a bias, or sets a stride, padding, dilation or groups"};
  }
  const Dims& input = editor.val(conv.inputs()[0]).sizes;
  const Dims& weight = editor.val(conv.inputs()[1]).sizes;
  if (input.size() != 3 || weight.size() != 3) return {false, "its input has no batch dimension"};
  if (guards != "unguarded") {
    if (std::string objection = kernel_objection(input, weight); !objection.empty()) return {false, objection};
    if (guards == "length-equals-kernel" && input[2] != kernel_length) {
      return {false, fmt::format("its input is {} long, and the guard wants exactly the kernel's 3", input[2])};
    }
  }
  if (dequantized(conv, "weight", editor) == nullptr || dequantized(conv, "bias", editor) == nullptr) {
    return {false, "its weight and bias are not both quantized per tensor (the quantizer's own guard decides that)"};
  }
  if (guards == "unguarded") return {true, "no shape is checked"};
  return {true, fmt::format("its channels are multiples of 4, its kernel is 3 long and its input {}", input[2])};
}

NodeId insert_permute(NodeId input, const Dims& dims, bool with_val, GraphEditor& editor) {
  std::vector<NamedArgument> args{{"self", {input}}, {"dims", Argument::list_of(dims)}};
  if (with_val) return editor.insert_call("aten::permute", std::move(args));
  return editor.insert({.target = "aten::permute", .dialect = Dialect::aten, .args = std::move(args)});
}

void fuse(const Node& conv, GraphEditor& editor, Compile& compile) {
  const bool with_val = compile.variant(fusion) == "val";
  const Node& weight = *dequantized(conv, "weight", editor);
  const Node& bias = *dequantized(conv, "bias", editor);
  const std::string objection = kernel_objection(editor.val(first_input(conv)).sizes, editor.val(weight.id).sizes);
  if (!objection.empty()) {
    throw CompileFailure(fmt::format("AssertionError: {} was fused, but {}", fused_operator, objection));
  }
  Node fused = conv;
  fused.target = fused_operator;
  fused.name = compile.namer.name_for(fused.target, fused.dialect);
  fused.args = {{"input", {insert_permute(first_input(conv), {0, 2, 1}, with_val, editor)}},
                {"weight", {insert_permute(first_input(weight), {2, 0, 1}, with_val, editor)}},
                {"w_scale", *weight.arg("scale")},
                {"bias", {first_input(bias)}},
                {"b_scale", *bias.arg("scale")}};
  editor.update(std::move(fused));
}

GraphPtr quant_fusion(const GraphPtr& graph, Compile& compile) {
  const std::string_view guards = compile.variant(conv_pattern);
  return without_dead_code(rewrite(graph, compile, Vals::kept, [&](const Node& node, GraphEditor& editor) {
    if (node.target != "aten::conv1d") return;
    const auto [fuses, reason] = decide(node, editor, guards);
    compile.remarks.push_back(fmt::format("{} was {}fused ({}): {}", node.name, fuses ? "" : "not ", guards, reason));
    if (fuses) fuse(node, editor, compile);
  }));
}

/// Not a pass: what the real compiler does with the graph that a fusion hands back.
GraphPtr verify_vals(const GraphPtr& graph, Compile& /*compile*/) {
  for (const NodePtr& node : graph->nodes()) {
    if (node->kind == NodeKind::call && !node->val.present && !is_assertion(node->target)) {
      throw CompileFailure(fmt::format("SpecViolationError: node {} has no val", node->name), node->id);
    }
  }
  return graph;
}

bool is_chosen(const Graph& /*graph*/, const Compile& compile) {
  return compile.variants.contains(fusion) || compile.variants.contains(conv_pattern);
}

}  // namespace

BackendPasses replayed_passes() {
  return {.passes = {{"", fusion, quant_fusion, oldest_release, is_chosen, "QuantFusionPass"},
                     {"", "_transform", verify_vals, oldest_release, is_chosen}},
          .variants = {{fusion, "no-val", "The permutes that the w8a32 fusion inserts have no val (1.1.0)", Release{}},
                       {fusion, "val", "The permutes that the w8a32 fusion inserts have a val (from 1.2.0)",
                        since_permutes_have_a_val},
                       {conv_pattern, "unguarded", "The shape guards are dead code, so any shape is fused (to 1.2.0)",
                        Release{}, fusion},
                       {conv_pattern, "length-equals-kernel",
                        "Only an input as long as the kernel is fused (from 1.3.0)", since_shapes_are_guarded, fusion},
                       {conv_pattern, "length-at-least-kernel", "Any input that the kernel can compute is fused",
                        std::nullopt, fusion}}};
}

}  // namespace dimscope::cadence
