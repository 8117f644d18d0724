#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include "runtime/kernels/families.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/budget.hpp"
#include "runtime/work/cancellation.hpp"
#include "runtime/work/parallel.hpp"

namespace dimscope {
namespace {

using Complex = std::complex<double>;

enum class Direction : std::int8_t { forward = -1, inverse = 1 };

std::int64_t smallest_factor(std::int64_t number) {
  for (std::int64_t factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return factor;
  }
  return number;
}

/// Mixed-radix Cooley-Tukey of one length. It is our own because conda-forge has neither pocketfft nor KISS FFT, and
/// FFTW's licence is not ours. A prime length takes quadratic time; those of real models have small factors.
class Transform {
 public:
  Transform(std::int64_t length, Direction direction) : length_(length) {
    require_memory(length * sizeof(Complex));
    roots_.reserve(length);
    const double turn = 2 * std::numbers::pi * static_cast<int>(direction) / static_cast<double>(length);
    for (std::int64_t i = 0; i < length; ++i) roots_.push_back(std::polar(1.0, turn * static_cast<double>(i)));
  }

  /// Transforms every `step`th element of `from` into `to`. `scratch` is as long as `to`.
  void apply(const Complex* from, Complex* to, Complex* scratch, std::int64_t step = 1) const {
    const std::int64_t length = length_ / step;
    if (length == 1) {
      *to = *from;
      return;
    }
    const std::int64_t radix = smallest_factor(length);
    const std::int64_t part = length / radix;
    for (std::int64_t r = 0; r < radix; ++r) apply(from + r * step, scratch + r * part, to + r * part, step * radix);
    for (std::int64_t k = 0; k < length; ++k) {
      spend(radix);
      to[k] = scratch[k % part];
      for (std::int64_t r = 1; r < radix; ++r) to[k] += scratch[r * part + k % part] * roots_[r * k % length * step];
    }
  }

 private:
  std::int64_t length_;
  std::vector<Complex> roots_;
};

Tensor transformed(const Tensor& signal, std::int64_t dim, Direction direction, std::int64_t normalization) {
  const std::int64_t length = signal.size(dim);
  const Transform transform(length, direction);
  const double divisor = std::pow(static_cast<double>(length), static_cast<double>(normalization) / 2);
  const Values<Complex> lines(signal.transposed(dim, -1));
  const Tensor result = empty_tensor(DType::complex128, lines.tensor().sizes);
  parallel_for(lines.size() / length, grain_for(32 * length), [&](std::int64_t begin, std::int64_t end) {
    const Tensor scratch = empty_tensor(DType::complex128, {length});
    for (std::int64_t line = begin; line < end; ++line) {
      Complex* to = result.as<Complex>() + line * length;
      transform.apply(&lines[line * length], to, scratch.as<Complex>());
      for (std::int64_t i = 0; i < length; ++i) to[i] /= divisor;
    }
  });
  return result.transposed(dim, -1);
}

/// A real signal's whole spectrum from its first half: the rest mirrors that, conjugated.
Tensor mirrored(const Tensor& half, std::int64_t dim, std::int64_t length) {
  const Values<Complex> lines(half.transposed(dim, -1));
  Dims sizes = lines.tensor().sizes;
  const std::int64_t given = std::exchange(sizes.back(), length);
  const Tensor whole = empty_tensor(DType::complex128, sizes);
  for (std::int64_t line = 0; line < whole.numel() / length; ++line) {
    const Complex* from = &lines[line * given];
    Complex* to = whole.as<Complex>() + line * length;
    for (std::int64_t i = 0; i < length; ++i) to[i] = i <= length / 2 ? from[i] : std::conj(from[length - i]);
  }
  return whole.transposed(dim, -1);
}

/// The last of the transformed dims, which is the one that a one-sided spectrum halves.
std::int64_t halved_dim(const Call& call) {
  const Tensor& self = call.tensor("self");
  const Dims& dims = call.ints("dim");
  require(!dims.empty() && self.rank() > 0, "there is no dim to transform");
  for (const std::int64_t dim : dims) require(self.size(dim) > 0, "dim {} is empty", dim);
  const std::int64_t normalization = call.integer("normalization");
  require(normalization >= 0 && normalization <= 2, "normalization is {}, not 0, 1 or 2", normalization);
  return wrap_dim(dims.back(), self.rank());
}

Shapes infer_real_to_complex(const Call& call) {
  const Tensor& self = call.tensor("self");
  require(is_floating(self.dtype), "self is {}, not a floating type", name_of(self.dtype));
  Shape shape{self.dtype == DType::float64 ? DType::complex128 : DType::complex64, self.sizes};
  const std::int64_t dim = halved_dim(call);
  if (call.boolean("onesided")) shape.sizes[dim] = shape.sizes[dim] / 2 + 1;
  return {shape};
}

void run_real_to_complex(const Call& call) {
  Tensor signal = call.tensor("self");
  for (const std::int64_t dim : call.ints("dim")) {
    signal = transformed(signal, dim, Direction::forward, call.integer("normalization"));
  }
  const std::int64_t dim = halved_dim(call);
  copy_elements(signal.sliced(dim, 0, call.out().size(dim)), call.out());
}

Shapes infer_complex_to_real(const Call& call) {
  const Tensor& self = call.tensor("self");
  require(is_complex(self.dtype), "self is {}, not a complex type", name_of(self.dtype));
  const std::int64_t dim = halved_dim(call);
  const std::int64_t length = call.integer("last_dim_size");
  require(length >= 1 && length / 2 < self.sizes[dim], "{} frequencies do not give {} samples", self.sizes[dim],
          length);
  Shape shape{real_part_of(self.dtype), self.sizes};
  shape.sizes[dim] = length;
  return {shape};
}

void run_complex_to_real(const Call& call) {
  const Dims& dims = call.ints("dim");
  const std::int64_t normalization = call.integer("normalization");
  Tensor signal = call.tensor("self");
  for (const std::int64_t dim : DimsView(dims).first(dims.size() - 1)) {
    signal = transformed(signal, dim, Direction::inverse, normalization);
  }
  signal = mirrored(signal, dims.back(), call.integer("last_dim_size"));
  copy_elements(transformed(signal, dims.back(), Direction::inverse, normalization), call.out());
}

Guard dims_are_not_negative() {
  return guard("no dim is negative", [](const Call& call) {
    return std::ranges::all_of(call.ints("dim"), [](std::int64_t dim) { return dim >= 0; });
  });
}

/// Each element takes part in one sum for each prime factor of each length.
Cost transform_cost(const Tensor& real, DimsView dims) {
  constexpr double operations_per_step = 4;
  double steps = 0;
  for (const std::int64_t dim : real.numel() == 0 ? DimsView() : dims) {
    for (std::int64_t rest = real.size(dim); rest > 1; rest /= smallest_factor(rest)) {
      steps += static_cast<double>(smallest_factor(rest));
    }
  }
  return {static_cast<double>(real.numel()) * steps * operations_per_step};
}

}  // namespace

Kernels fourier_kernels() {
  return {
      {.name = "aten::_fft_r2c.out",
       .infer = infer_real_to_complex,
       .run = run_real_to_complex,
       .guards = {same_dim_order({"self", "out"}),
                  guard("onesided is true", [](const Call& call) { return call.boolean("onesided"); }),
                  dtype_in({"out"}, dtypes::complexh), dims_are_not_negative(), dtype_in({"self"}, dtypes::floats)},
       .extra_cost = [](const Call& call) { return transform_cost(call.tensor("self"), call.ints("dim")); }},
      {.name = "aten::_fft_c2r.out",
       .infer = infer_complex_to_real,
       .run = run_complex_to_real,
       .guards = {same_dim_order({"self", "out"}), dims_are_not_negative(), dtype_in({"out"}, dtypes::floats)},
       .extra_cost = [](const Call& call) { return transform_cost(call.out(), call.ints("dim")); }},
  };
}

}  // namespace dimscope
