#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>

#include "runtime/contract/kernel.hpp"
#include "runtime/kernels/vector_math.hpp"
#include "runtime/tensor/typed.hpp"

// The pattern of every elementwise operator: broadcast, promote, and map a function over the elements.

namespace dimscope {

/// The parameters whose dtypes decide the common dtype. Each may be a tensor, a number or None.
struct Signature {
  Names tensors;
  Names numbers;
  /// A tensor that broadcasts with them but is not promoted: where's condition, masked_fill's mask.
  std::string_view selector;
};

inline Signature self_alone() { return {{"self"}}; }
inline Signature two_tensors() { return {{"self", "other"}}; }
inline Signature tensor_and_number() { return {{"self"}, {"other"}}; }

enum class ResultType : std::uint8_t {
  common,
  floating,   ///< float32 where the common dtype is an integer or bool.
  real_part,  ///< Of the common dtype.
  boolean,
};

/// An elementwise operator, as its table gives it.
struct Pointwise {
  std::string name;
  Signature signature;
  ResultType result = ResultType::common;
  /// Given the dtype to which the real kernel promotes its operands.
  std::function<void(const Call&, DType common)> run;
  DTypeSet takes = dtypes::realhbbf16;  ///< For each tensor operand.
  std::vector<Guard> guards;            ///< Besides those on `takes`, on the out dtype and on dim orders.
  std::vector<Quirk> quirks;

  /// What the optimized library puts in place of the portable loop.
  enum class Optimized : std::uint8_t { same, unguarded, broadcasts, broadcasts_and_single };
  Optimized optimized = Optimized::same;
};

Kernel make_kernel(Pointwise op);
Kernels make_kernels(std::vector<Pointwise> ops);

/// promoteTypes over the tensors, whatever their rank, and then promote_type_with_scalar.
DType common_dtype(const Call& call, const Signature& signature);
Guard out_has_common_dtype(const Signature& signature);
/// Whether both operands have the same elements in the same logical order, so that one flat loop serves.
bool need_no_broadcast(const Tensor& a, const Tensor& b);

/// Whether the optimized library takes one of its own loops for self and other. They know only the default order.
/// Arithmetic has one more, for an operand of a single element.
bool takes_fast_path(const Call& call, bool has_single_path);

/// An argument as a tensor. A number becomes one of rank 0, which wraps around if `common` is a narrow integer.
Tensor operand_of(const Call& call, ArgKey key, DType common);

using BlockFunction = std::function<void(const void* const* inputs, void* out, std::int64_t count)>;

/// Calls `map` on all cores for dense blocks of the broadcast inputs as `compute`, and stores its `result` in `out`.
void map_blocks(const Tensors& inputs, DType compute, const Tensor& out, DType result, const BlockFunction& map);

/// `out[i] = function(inputs[i]...)`, computed in T. In float, which is what matters, it uses wide vectors.
template <class T, class Function, class... Inputs>
void map_elements(const Tensor& out, Function function, const Inputs&... inputs) {
  using Result = decltype(function(std::conditional_t<true, T, Inputs>{}...));
  const auto loop = [function](Result* results, std::int64_t count, auto*... operands) {
    const Function local = function;  // So that a store cannot seem to change what it captures.
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) results[i] = local(operands[i]...);
  };
  map_blocks({inputs...}, dtype_of<T>(), out, dtype_of<Result>(),
             [&](const void* const* blocks, void* results, std::int64_t count) {
               const auto run = [&]<std::size_t... index>(std::index_sequence<index...>) {
                 loop(static_cast<Result*>(results), count, static_cast<const T*>(blocks[index])...);
               };
               if constexpr (std::is_same_v<T, float>) {
                 vectorised([&] { run(std::index_sequence_for<Inputs...>{}); });
               } else {
                 run(std::index_sequence_for<Inputs...>{});
               }
             });
}

/// The larger of two, or a NaN if either is one.
template <class T>
T nan_max(T a, T b) {
  return a > b || std::isnan(a) ? a : b;
}

template <class T>
T nan_min(T a, T b) {
  return a < b || std::isnan(a) ? a : b;
}

/// Integer arithmetic that wraps around, as it does in practice, and so is defined.
template <class T>
auto wrapping(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else {
    return value;
  }
}

}  // namespace dimscope
