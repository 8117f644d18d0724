#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "runtime/contract/kernel.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/parallel.hpp"

// The pattern of reductions, scans and normalisations. A fiber is the elements that differ only along the dims that the
// operator works over. With those dims moved last, each fiber is one run of memory.

namespace dimscope {

/// A view with `dims`, which are distinct and in range, moved to the end.
Tensor with_dims_last(const Tensor& tensor, DimsView dims);

/// The number of elements in a fiber, and of fibers.
std::int64_t fiber_length(const Tensor& tensor, DimsView dims);
std::int64_t fiber_count(const Tensor& tensor, DimsView dims);

/// Copies the tensor only where its fibers are not yet runs of T.
template <class T>
class Fibers {
 public:
  Fibers(const Tensor& tensor, DimsView dims)
      : values_(with_dims_last(tensor, dims)), count_(fiber_count(tensor, dims)), length_(fiber_length(tensor, dims)) {}

  [[nodiscard]] std::int64_t length() const { return length_; }

  /// Calls `visit(number, fiber)` on all cores. Fibers are numbered in the logical order of the other dims.
  template <class Visit>
  void for_each(Visit&& visit) const {
    parallel_for(count_, grain_for(length_), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t fiber = begin; fiber < end; ++fiber) {
        visit(fiber, std::span<const T>(values_.data() + fiber * length_, length_));
      }
    });
  }

 private:
  Values<T> values_;
  std::int64_t count_;
  std::int64_t length_;
};

/// Calls `map(fiber, results)` for each fiber of `in`, where `results` is the room for the same fiber of `out`.
template <class T, class Map>
void map_fibers(const Tensor& in, DimsView dims, const Tensor& out, Map&& map) {
  const Results<T> results(with_dims_last(out, dims));
  const std::int64_t length = fiber_length(out, dims);
  Fibers<T>(in, dims).for_each(
      [&](std::int64_t number, std::span<const T> fiber) { map(fiber, results.data() + number * length); });
  results.store();
}

/// The argument `dim` of self, as a list that is empty at rank 0. Refuses one that is out of range.
Dims fiber_dim(const Call& call);

Guard self_has_a_dim();
Guard out_has_dtype_asked_for();

/// The real kernel finds its fibers from the stride of `dim` and the sizes before it, which agree only in the default
/// order. It writes the `outs` with that same stride.
Assumption fibers_by_stride(Names outs);

inline constexpr Quirk narrow_total =
    quirk("narrow-total", "keeps a running total in float16 or bfloat16, so a long one drifts or stops growing");

/// The dtype that a running total of `length` elements is rounded to at each step: `dtype` if the call follows
/// narrow_total, and otherwise float64.
DType dtype_of_totals(const Call& call, DType dtype, std::int64_t length);

/// As a floating dtype would hold it.
double rounded_to(DType dtype, double value);
inline std::uint64_t rounded_to(DType, std::uint64_t value) { return value; }

/// Unsigned for integers, so that an overflow wraps.
template <class T>
using RunningTotal = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;

/// The sum, with each partial sum rounded to `totals`.
template <class T>
double total_of(std::span<const T> fiber, DType totals = DType::float64);

struct Moments {
  double mean = 0;
  double squares = 0;  ///< The sum of squared distances from the mean.
};

template <class T>
Moments moments_of(std::span<const T> fiber, DType totals = DType::float64);

}  // namespace dimscope
