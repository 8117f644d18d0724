#include "passes/compiler/pipeline.hpp"

#include <algorithm>
#include <array>

#include "model/base/since.hpp"
#include "passes/compiler/backends/registry.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "passes/compiler/native/passes.hpp"

namespace dimscope {
namespace {

using namespace native;

GraphPtr eliminate_dead_code(const GraphPtr& graph, Compile& /*compile*/) { return without_dead_code(graph); }

bool uses_dim_order(const Graph& /*graph*/, const Compile& compile) { return !compile.skips_dim_order(); }

bool has_empty_like(const Graph& graph, const Compile& /*compile*/) {
  return std::ranges::contains(graph.nodes(), "aten::empty_like", &Node::target);
}

constexpr std::string_view to_edge = "to_edge";
constexpr std::string_view to_executorch = "to_executorch";

constexpr auto stock_passes = std::to_array<NativePass>({

    {to_edge, "run_decompositions", run_decompositions},
    {to_edge, "RemoveNonCoreAtenOpGraphAssertsPass", remove_non_core_asserts},
    {to_edge, "remove_unused_parameters_pass", remove_unused_parameters},
    {to_edge, "convert_constant_dim_order_pass", convert_constant_dim_order, since::every_weight_is_restrided,
     uses_dim_order},
    {to_edge, "ReplaceViewOpsWithViewCopyOpsPass", replace_views_with_copies},
    {to_edge, "ScalarToTensorPass", scalar_to_tensor},
    {to_edge, "RemoveNoopPass", remove_noop},
    {to_edge, "PruneEmptyTensorsPass", prune_empty_tensors},
    {to_edge, "RemoveToCopyPass", remove_to_copy},
    {to_edge, "FoldRedundantDequantizeQuantizePass", fold_dequantize_quantize,
     since::dequantize_quantize_pairs_are_folded},
    {to_edge, "RemoveMixedTypeOperators", remove_mixed_types},
    {to_edge, "ReplaceEmptyLikePass", replace_empty_like, since::empty_like_is_replaced, has_empty_like},
    {to_edge, "OpReplacePass", op_replace},
    {to_edge, "MemoryFormatOpsPass", memory_format_ops},
    {to_edge, "lift_constant_tensor_pass", lift_constant_tensors},
    {to_edge, "convert_constant_dim_order_pass", convert_constant_dim_order,
     since::constants_are_restrided_after_lifting},
    {to_edge, "dead_code_elimination_pass", eliminate_dead_code},

    {to_executorch, "insert_write_back_for_buffers_pass", insert_write_back},
    {to_executorch, "LegalizePortableDimOrderPass", legalize_portable_dim_order, since::dim_orders_are_legalized,
     uses_dim_order},
    {to_executorch, "SpecPropPass", spec_prop},
    {to_executorch, "update_placeholder_tensor_specs", mark_constant_specs},
    {to_executorch, "RemoveGraphAssertsPass", remove_asserts},
    {to_executorch, "NormalizeViewCopyBasePass", normalize_view_copy_base},
    {to_executorch, "dead_code_elimination_pass", eliminate_dead_code},
    {to_executorch, "ReplaceViewCopyWithViewPass", replace_view_copy_with_view},
    {to_executorch, "ToOutVarPass", to_out_var},
    {to_executorch, "MemoryPlanningPass", memory_planning},
});

}  // namespace

std::span<const NativePass> native_pipeline() {
  static const std::vector<NativePass> pipeline = [] {
    std::vector<NativePass> passes = backend_passes().passes;
    passes.append_range(stock_passes);
    return passes;
  }();
  return pipeline;
}

std::size_t pipeline_position(std::string_view name) {
  const auto pipeline = native_pipeline();
  return std::ranges::find_if(pipeline, [&](const NativePass& pass) { return pass.is_called(name); }) -
         pipeline.begin();
}

}  // namespace dimscope
