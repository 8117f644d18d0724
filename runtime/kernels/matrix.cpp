#include "runtime/kernels/matrix.hpp"

#include <algorithm>
#include <complex>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>

#include "runtime/kernels/blas.hpp"
#include "runtime/kernels/pointwise.hpp"
#include "runtime/work/cancellation.hpp"
#include "runtime/work/parallel.hpp"

namespace dimscope {
namespace {

/// Smaller products do not repay loading the library, nor a second core.
constexpr double least_tuned_operations = 16'384;
constexpr double least_shared_operations = 500'000;
/// One call of the library, which nothing can stop, takes a fraction of a second.
constexpr std::int64_t most_unchecked_operations = std::int64_t{1} << 33;
/// Parts begin at a multiple of the widest vector.
constexpr std::int64_t part_alignment = 16;
/// Against so few tokens or pixels, repacking a weight costs as much as multiplying it. OpenBLAS does not repack in a
/// product of up to `slab_operations`, so the weight goes through in slabs of rows.
constexpr std::int64_t most_narrow_columns = 64;
constexpr std::int64_t slab_operations = 1'000'000;
constexpr std::int64_t slab_alignment = 6;
constexpr std::int64_t least_slabbed_weight = 65'536;

/// How many rows of a weight make a slab, or 0 if slabs do not pay.
std::int64_t slab_rows(std::int64_t inner, std::int64_t columns) {
  if (columns > most_narrow_columns || columns < 2 || inner == 0) return 0;
  const std::int64_t rows = slab_operations / columns / inner / slab_alignment * slab_alignment;
  return rows > slab_alignment ? rows : 0;
}

/// Integers are unsigned, so that they wrap as the real kernels' do.
template <class Body>
void visit_product_dtype(DType dtype, Body&& body) {
  if (dtype == DType::float32) return body.template operator()<float>();
  if (dtype == DType::float64) return body.template operator()<double>();
  if (dtype == DType::complex128) return body.template operator()<std::complex<double>>();
  return body.template operator()<std::uint64_t>();
}

template <class T>
struct Matrix {
  T* data;
  std::int64_t rows, columns, row_stride, column_stride;

  explicit Matrix(const Tensor& tensor)
      : data(tensor.as<T>()),
        rows(tensor.sizes[0]),
        columns(tensor.sizes[1]),
        row_stride(tensor.strides[0]),
        column_stride(tensor.strides[1]) {}

  T& operator[](std::int64_t row, std::int64_t column) const { return data[row * row_stride + column * column_stride]; }

  [[nodiscard]] Matrix transposed() const {
    Matrix other = *this;
    std::swap(other.rows, other.columns);
    std::swap(other.row_stride, other.column_stride);
    return other;
  }
  [[nodiscard]] Matrix rows_from(std::int64_t begin, std::int64_t end) const {
    Matrix part = *this;
    part.data += begin * row_stride;
    part.rows = end - begin;
    return part;
  }
  [[nodiscard]] Matrix columns_from(std::int64_t begin, std::int64_t end) const {
    return transposed().rows_from(begin, end).transposed();
  }

  [[nodiscard]] bool is_row_major() const {
    return (columns == 1 || column_stride == 1) && (rows == 1 || row_stride >= columns);
  }
  [[nodiscard]] bool suits_blas() const { return is_row_major() || transposed().is_row_major(); }
  [[nodiscard]] bool fits_int() const {
    return std::max({rows, columns, row_stride, column_stride}) <= std::numeric_limits<int>::max();
  }
  [[nodiscard]] int form() const { return is_row_major() ? Blas::as_stored : Blas::transposed; }
  /// As it lies in memory, and so row-major.
  [[nodiscard]] Matrix stored() const { return is_row_major() ? *this : transposed(); }
  [[nodiscard]] int leading() const { return stored().rows == 1 ? stored().columns : stored().row_stride; }
};

template <class T>
void multiply_plainly(Matrix<T> a, Matrix<T> b, Matrix<T> c, Into into) {
  for (std::int64_t i = 0; i < c.rows; ++i) {
    for (std::int64_t j = 0; j < c.columns; ++j) {
      spend(a.columns);
      T sum{};
      for (std::int64_t k = 0; k < a.columns; ++k) sum += a[i, k] * b[k, j];
      c[i, j] = into == Into::accumulate ? c[i, j] + sum : sum;
    }
  }
}

template <class T>
void multiply_tuned(Blas::Gemm<T> gemm, Blas::Gemv<T> gemv, Matrix<T> a, Matrix<T> b, Matrix<T> c, Into into) {
  const T beta = into == Into::accumulate ? 1 : 0;
  if (!c.is_row_major() || (c.columns == 1 && c.rows > 1)) {
    std::tie(a, b, c) = std::tuple(b.transposed(), a.transposed(), c.transposed());
  }
  if (c.rows > 1) {
    const std::int64_t slab = a.is_row_major() && b.is_row_major() ? slab_rows(a.columns, c.columns) : 0;
    const std::int64_t step = slab > 0 ? slab : 1 + most_unchecked_operations / a.columns / c.columns;
    for (std::int64_t row = 0; row < c.rows; row += step) {
      check_cancelled();
      gemm(Blas::row_major, a.form(), b.form(), std::min(step, c.rows - row), c.columns, a.columns, 1, &a[row, 0],
           a.leading(), b.data, b.leading(), beta, &c[row, 0], c.leading());
    }
    return;
  }
  // One token against a weight: gemm would spend its time repacking the weight.
  const Matrix<T> stored = b.stored();
  gemv(Blas::row_major, b.is_row_major() ? Blas::transposed : Blas::as_stored, stored.rows, stored.columns, 1, b.data,
       b.leading(), a.data, std::max<std::int64_t>(a.column_stride, 1), beta, c.data,
       std::max<std::int64_t>(c.column_stride, 1));
}

template <class T>
void multiply_part(const Blas* library, Matrix<T> a, Matrix<T> b, Matrix<T> c, Into into) {
  if constexpr (std::is_same_v<T, float>) {
    if (library != nullptr) return multiply_tuned(library->sgemm, library->sgemv, a, b, c, into);
  } else if constexpr (std::is_same_v<T, double>) {
    if (library != nullptr) return multiply_tuned(library->dgemm, library->dgemv, a, b, c, into);
  }
  multiply_plainly(a, b, c, into);
}

/// One part for each core, along the longer side of `c`: each part repacks the other operand whole.
template <class T>
void multiply_in_parts(Matrix<T> a, Matrix<T> b, Matrix<T> c, Into into) {
  const double operations = static_cast<double>(c.rows * c.columns) * static_cast<double>(a.columns);
  const bool tuned = std::is_floating_point_v<T> && operations >= least_tuned_operations && c.suits_blas() &&
                     a.fits_int() && b.fits_int() && c.fits_int();
  const Blas* library = tuned ? &blas() : nullptr;

  const std::int64_t length = std::max(c.rows, c.columns);
  const std::int64_t steps = (length + part_alignment - 1) / part_alignment;
  const auto worthwhile = static_cast<std::int64_t>(std::min<double>(operations / least_shared_operations, steps));
  const std::int64_t parts = std::clamp<std::int64_t>(worthwhile, 1, thread_count());
  parallel_for(parts, 1, [&](std::int64_t first, std::int64_t last) {
    const std::int64_t begin = steps * first / parts * part_alignment;
    const std::int64_t end = std::min(steps * last / parts * part_alignment, length);
    if (c.rows == length) return multiply_part(library, a.rows_from(begin, end), b, c.rows_from(begin, end), into);
    multiply_part(library, a, b.columns_from(begin, end), c.columns_from(begin, end), into);
  });
}

Tensor suited_to_blas(const Tensor& matrix) {
  return Matrix<std::byte>(matrix).suits_blas() ? matrix : contiguous(matrix);
}

/// The stride of dims [begin, end) taken as one, if they have one.
std::optional<std::int64_t> merged_stride(const Tensor& tensor, std::int64_t begin, std::int64_t end) {
  std::optional<std::int64_t> innermost;
  std::int64_t expected = 0;
  for (std::int64_t dim = end; dim-- > begin;) {
    if (tensor.sizes[dim] == 1) continue;
    if (innermost && tensor.strides[dim] != expected) return std::nullopt;
    if (!innermost) innermost = tensor.strides[dim];
    expected = tensor.strides[dim] * tensor.sizes[dim];
  }
  return innermost.value_or(1);
}

}  // namespace

DType product_dtype(DType dtype) {
  if (is_complex(dtype)) return DType::complex128;
  if (is_floating(dtype)) return dtype == DType::float64 ? DType::float64 : DType::float32;
  return DType::int64;
}

double operations_per_term(DType dtype) { return is_floating(dtype) ? 1.0 / 32 : 1; }

Tensor converted(const Tensor& tensor, DType dtype) {
  return tensor.dtype == dtype ? tensor : contiguous(tensor, dtype);
}

Tensor as_matrix(const Tensor& tensor, std::int64_t row_dims) {
  const DimsView sizes = tensor.sizes;
  Dims merged{element_count(sizes.first(row_dims)), element_count(sizes.subspan(row_dims))};
  const auto row_stride = merged_stride(tensor, 0, row_dims);
  const auto column_stride = merged_stride(tensor, row_dims, tensor.rank());
  if (!row_stride || !column_stride) return tensor.reshaped(std::move(merged));
  return tensor.strided(std::move(merged), {*row_stride, *column_stride});
}

void multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& c, Into into) {
  if (c.numel() == 0) return;
  if (a.numel() == 0) {
    if (into == Into::overwrite) fill_elements(c, 0);
    return;
  }
  const Tensor left = suited_to_blas(a);
  const Tensor right = suited_to_blas(b);
  visit_product_dtype(c.dtype,
                      [&]<class T>() { multiply_in_parts(Matrix<T>(left), Matrix<T>(right), Matrix<T>(c), into); });
}

void add_products(const Tensor& sum, const Tensor& a, const Tensor& b) {
  visit_real(sum.dtype, [&]<class T>() {
    const auto add = [](T total, T x, T y) { return static_cast<T>(wrapping(total) + wrapping(x) * wrapping(y)); };
    map_elements<T>(sum, add, sum, a, b);
  });
}

Tensor multiplied(const Tensor& a, const Tensor& b) {
  Tensor result = empty_tensor(DType::float32, a.sizes);
  map_elements<float>(result, std::multiplies<float>(), a, b);
  return result;
}

Tensor multiplied(const Tensor& a, double factor) { return multiplied(a, scalar_tensor(DType::float32, factor)); }

void for_each_product(std::int64_t count, double operations, const std::function<void(std::int64_t)>& task) {
  const auto each = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) task(index);
  };
  if (count < 2 * std::int64_t{thread_count()} && operations >= 2 * least_shared_operations) return each(0, count);
  parallel_for(count, 1 + static_cast<std::int64_t>(least_shared_operations / 4 / std::max(operations, 1.0)), each);
}

void linear(const Tensor& input, const Tensor& weight, const Tensor* bias, const Tensor& out) {
  const DType dtype = product_dtype(input.dtype);
  const Tensor weights = converted(weight, dtype);
  Tensor tokens = as_matrix(converted(input, dtype), input.rank() - 1);
  Tensor room = out;
  if (weight.numel() >= least_slabbed_weight && weights.strides[1] == 1 &&
      slab_rows(weight.sizes[1], tokens.sizes[0]) > 0) {
    // With the tokens innermost, the product is one that goes in slabs.
    tokens = laid_out(tokens, Dims{1, 0});
    DimOrder features_first = contiguous_order(out.sizes.size());
    std::ranges::rotate(features_first, features_first.end() - 1);
    room = empty_tensor(dtype, out.sizes, features_first);
  } else if (out.dtype != dtype || !out.is_contiguous()) {
    room = empty_tensor(dtype, out.sizes);
  }
  if (bias != nullptr) copy_elements(*bias, room);
  multiply_matrices(tokens, weights.transposed(0, 1), as_matrix(room, room.rank() - 1),
                    bias != nullptr ? Into::accumulate : Into::overwrite);
  copy_elements(room, out);
}

}  // namespace dimscope
