#pragma once

#include <cstdint>

#include "model/tensor/tensor_meta.hpp"
#include "runtime/contract/call.hpp"

// The sizes, strides and offsets of PyTorch's views, down to the strides of size-1 dims. Kernels copy these views, and
// the inference of vals hands them on. Each function refuses what PyTorch would, and leaves `dim_order` empty.

namespace dimscope::geometry {

using Self = const TensorVal&;

/// The view that a call asks for of `self`.
using Rule = TensorVal (*)(const Call&, Self);

TensorVal diagonal(const Call& call, Self self);
TensorVal expand(const Call& call, Self self);
TensorVal narrow(const Call& call, Self self);
TensorVal permute(const Call& call, Self self);
TensorVal select(const Call& call, Self self);
TensorVal slice(const Call& call, Self self);
TensorVal squeeze(const Call& call, Self self);
TensorVal transpose(const Call& call, Self self);
TensorVal unfold(const Call& call, Self self);
TensorVal unsqueeze(const Call& call, Self self);

/// The same of a tensor with data.
Tensor view_of(const Tensor& tensor, Rule rule, const Call& call);

// Their parts, of which other views are made.
std::int64_t rank_of(Self self);
/// `dim` in [0, rank). Unlike `wrap_dim`, refuses rank 0.
std::int64_t axis(Self self, std::int64_t dim);
/// Refuses on overflow.
std::int64_t product(std::int64_t a, std::int64_t b);
TensorVal with_dims(Self self, DimsView dims);
TensorVal narrowed(TensorVal self, std::int64_t dim, std::int64_t start, std::int64_t count);
TensorVal selected(Self self, std::int64_t dim, std::int64_t index);
TensorVal swapped(Self self, std::int64_t first, std::int64_t second);
TensorVal expanded(Self self, const Dims& sizes);

}  // namespace dimscope::geometry
