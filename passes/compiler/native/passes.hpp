#pragma once

#include "model/graph/graph.hpp"
#include "passes/compiler/compile.hpp"

// ExecuTorch's passes, in the order in which they run. pipeline.cpp says which release runs which.

namespace dimscope::native {

GraphPtr run_decompositions(const GraphPtr& graph, Compile& compile);
GraphPtr remove_non_core_asserts(const GraphPtr& graph, Compile& compile);
GraphPtr remove_unused_parameters(const GraphPtr& graph, Compile& compile);
GraphPtr convert_constant_dim_order(const GraphPtr& graph, Compile& compile);
GraphPtr replace_views_with_copies(const GraphPtr& graph, Compile& compile);
GraphPtr scalar_to_tensor(const GraphPtr& graph, Compile& compile);
GraphPtr remove_noop(const GraphPtr& graph, Compile& compile);
GraphPtr prune_empty_tensors(const GraphPtr& graph, Compile& compile);
GraphPtr remove_to_copy(const GraphPtr& graph, Compile& compile);
GraphPtr fold_dequantize_quantize(const GraphPtr& graph, Compile& compile);
GraphPtr remove_mixed_types(const GraphPtr& graph, Compile& compile);
GraphPtr replace_empty_like(const GraphPtr& graph, Compile& compile);
GraphPtr op_replace(const GraphPtr& graph, Compile& compile);
GraphPtr memory_format_ops(const GraphPtr& graph, Compile& compile);
GraphPtr lift_constant_tensors(const GraphPtr& graph, Compile& compile);

GraphPtr insert_write_back(const GraphPtr& graph, Compile& compile);
GraphPtr legalize_portable_dim_order(const GraphPtr& graph, Compile& compile);
GraphPtr spec_prop(const GraphPtr& graph, Compile& compile);
GraphPtr mark_constant_specs(const GraphPtr& graph, Compile& compile);
GraphPtr remove_asserts(const GraphPtr& graph, Compile& compile);
GraphPtr normalize_view_copy_base(const GraphPtr& graph, Compile& compile);
GraphPtr replace_view_copy_with_view(const GraphPtr& graph, Compile& compile);
GraphPtr to_out_var(const GraphPtr& graph, Compile& compile);
GraphPtr memory_planning(const GraphPtr& graph, Compile& compile);

/// Whether LegalizePortableDimOrderPass makes this operator's input contiguous.
bool gets_contiguous_input(std::string_view target, Release release);

/// Whether `quantize` undoes `dequantize`, with the same parameters.
bool cancels(const Node& dequantize, const Node& quantize);

}  // namespace dimscope::native
