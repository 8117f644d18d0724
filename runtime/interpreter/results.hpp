#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "runtime/contract/kernel.hpp"
#include "runtime/interpreter/binding.hpp"

// The tensors that a call writes: their sizes, their storage and their place in the arena.

namespace dimscope {

Tensor without_data(const Tensor& tensor);
Call without_data(Call call);
Tensors written_tensors(const Call& call);

/// Gives each written tensor its inferred sizes. An in-place operand that grows keeps its old rows.
void resize_results(Call& call, const Shapes& shapes);

/// Makes storage for an out tensor, given its index among the call's tensors and its metadata.
using MakeStorage = std::function<Tensor(std::size_t index, const Tensor& meta)>;

/// Gives each written tensor storage of its own, which for an in-place operand holds its old values, and returns them.
Tensors allocate_results(Call& call, const MakeStorage& make_storage = {});

/// Runs the body into new storage. A kernel's `view` is returned as it is if it is already dense in the result's
/// order, or if `defers_copy`.
Tensors compute_results(const Kernel& kernel, Call call, bool defers_copy);

/// Indices into Binding::tensors.
struct SelfOverlap {
  std::size_t out = 0;
  std::size_t operand = 0;
};

/// An out tensor that is planned over an operand of the same call, unless the kernel can work in place there.
std::optional<SelfOverlap> find_self_overlap(const Binding& binding, const Memory& memory, const Kernel& kernel);

}  // namespace dimscope
