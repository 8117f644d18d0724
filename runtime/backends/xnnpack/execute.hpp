#pragma once

#include <functional>

#include "runtime/backends/xnnpack/blob.hpp"
#include "runtime/backends/xnnpack/numbers.hpp"
#include "runtime/contract/call.hpp"
#include "runtime/work/budget.hpp"

namespace dimscope::xnnpack {

/// Throws `cannot_tell`, naming it, at the first node or datatype that we cannot run.
void require_runnable(const Blob& blob);

/// Runs the blob on our kernels. The tensors follow Blob::inputs and Blob::outputs, and have the blob's own dims.
void execute(const Blob& blob, const Tensors& inputs, const Tensors& outputs,
             const std::function<void(const Operation&, const Scaled&)>& on_result = {});

/// What `execute` costs, given the dims of every value.
Cost execution_cost(const Blob& blob, const std::vector<Dims>& dims);

}  // namespace dimscope::xnnpack
