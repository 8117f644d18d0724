#pragma once

#include <vector>

#include "runtime/contract/kernel.hpp"

// One operator on its own, with PyTorch's meaning: no guard, no assumption, no quirk.
//
// `args` follow the kernel's own schema, `find_schema(kernel.name)`. Out arguments may be left off or None, and so may
// trailing arguments that are None. Each function throws a Refusal for arguments that PyTorch would reject, and one of
// kind `unknown` where it needs data that the tensors lack.

namespace dimscope {

Call make_call(const Kernel& kernel, std::vector<Arg> args);

/// The dtype and sizes of each result. Needs no data: see meta_tensor. Not for a kernel with `compute_scalar`.
Shapes infer_shapes(const Kernel& kernel, std::vector<Arg> args);

/// The results, contiguous and in new storage. An in-place operand is left as it was, and its new value returned.
/// For a kernel with `compute_scalar`, one tensor of rank 0.
Tensors evaluate(const Kernel& kernel, std::vector<Arg> args);

/// Runs the kernel's `run` or `view` on a call whose out tensors are ready.
void run_body(const Kernel& kernel, const Call& call);

}  // namespace dimscope
