#pragma once

#include <cstdint>
#include <functional>

#include "runtime/tensor/tensor.hpp"

// The arithmetic that matrix products, convolutions and attention share. Operands may have any strides.

namespace dimscope {

/// What products of a dtype are computed in: float32, float64, int64 or complex128.
DType product_dtype(DType dtype);

/// The simple operations that one multiplication and addition is worth. Floats go to BLAS.
double operations_per_term(DType dtype);

/// The tensor itself, with its strides, if it has that dtype. Otherwise a contiguous copy.
Tensor converted(const Tensor& tensor, DType dtype);

/// Merges the first `row_dims` dims into rows and the rest into columns. Copies only if the strides demand it.
Tensor as_matrix(const Tensor& tensor, std::int64_t row_dims);

enum class Into : std::uint8_t { overwrite, accumulate };

/// `c = a × b` or `c += a × b`, on all cores. All three are matrices of one product dtype, and their sizes fit.
/// A transposed operand costs no copy.
void multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& c, Into into = Into::overwrite);

/// `sum += a * b`, element by element, where `a` and `b` broadcast to `sum`. Any real dtypes.
void add_products(const Tensor& sum, const Tensor& a, const Tensor& b);

/// `a * b`, element by element, in new float32 storage with the sizes of `a`.
Tensor multiplied(const Tensor& a, const Tensor& b);
Tensor multiplied(const Tensor& a, double factor);

/// Calls `task(index)` for each of `count` products of about `operations` each: side by side if there are many, or else
/// in turn, so that each can use all cores.
void for_each_product(std::int64_t count, double operations, const std::function<void(std::int64_t)>& task);

/// `out = input × weightᵀ + bias`, over the last dim of `input`. Any dtypes; the bias, if any, broadcasts.
void linear(const Tensor& input, const Tensor& weight, const Tensor* bias, const Tensor& out);

}  // namespace dimscope
