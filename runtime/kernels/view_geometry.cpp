#include "runtime/kernels/view_geometry.hpp"

#include <algorithm>

#include "runtime/kernels/operands.hpp"

namespace dimscope::geometry {
namespace {

/// No dim is longer, so a longer step takes the same elements.
constexpr std::int64_t longest_step = INT32_MAX;

template <class Predicate>
TensorVal without_dims(Self self, Predicate drop) {
  Dims kept = contiguous_order(self.sizes.size());
  std::erase_if(kept, drop);
  return with_dims(self, kept);
}

}  // namespace

std::int64_t rank_of(Self self) { return std::ssize(self.sizes); }

std::int64_t axis(Self self, std::int64_t dim) {
  require(!self.sizes.empty(), "the tensor has no dims");
  return wrap_dim(dim, rank_of(self));
}

std::int64_t product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result), "a stride overflows");
  return result;
}

TensorVal with_dims(Self self, DimsView dims) {
  TensorVal result{.dtype = self.dtype, .storage_offset = self.storage_offset};
  for (const std::int64_t dim : dims) {
    result.sizes.push_back(self.sizes[dim]);
    result.strides.push_back(self.strides[dim]);
  }
  return result;
}

TensorVal narrowed(TensorVal self, std::int64_t dim, std::int64_t start, std::int64_t count) {
  require(start >= 0 && count >= 0 && count <= self.sizes[dim] - start, "{} elements from {} do not fit in a dim of {}",
          count, start, self.sizes[dim]);
  self.storage_offset += start * self.strides[dim];
  self.sizes[dim] = count;
  return self;
}

TensorVal selected(Self self, std::int64_t dim, std::int64_t index) {
  require(index >= -self.sizes[dim] && index < self.sizes[dim], "index {} is out of range for a dim of size {}", index,
          self.sizes[dim]);
  const TensorVal slice = narrowed(self, dim, index < 0 ? index + self.sizes[dim] : index, 1);
  return without_dims(slice, [&](std::int64_t other) { return other == dim; });
}

TensorVal swapped(Self self, std::int64_t first, std::int64_t second) {
  Dims dims = contiguous_order(self.sizes.size());
  first = wrap_dim(first, rank_of(self));
  second = wrap_dim(second, rank_of(self));
  if (!dims.empty()) std::swap(dims[first], dims[second]);
  return with_dims(self, dims);
}

TensorVal expanded(Self self, const Dims& sizes) {
  const std::int64_t added = std::ssize(sizes) - rank_of(self);
  require(added >= 0, "cannot expand {} to {}", format_sizes(self.sizes), format_sizes(sizes));
  require(std::ranges::all_of(sizes, [](std::int64_t size) { return size >= -1; }), "a size is negative");
  TensorVal result{self.dtype, sizes, Dims(sizes.size(), 0), self.storage_offset};
  for (std::int64_t dim = std::ssize(sizes) - 1; dim >= 0; --dim) {
    const std::int64_t own = dim - added;
    if (own >= 0 && (sizes[dim] == -1 || sizes[dim] == self.sizes[own])) {
      result.sizes[dim] = self.sizes[own];
      result.strides[dim] = self.strides[own];
    } else if (own < 0 && sizes[dim] == 1 && dim + 1 < std::ssize(sizes)) {
      result.strides[dim] = product(result.sizes[dim + 1], result.strides[dim + 1]);
    } else {
      require(own < 0 || self.sizes[own] == 1, "cannot expand {} to {}", format_sizes(self.sizes), format_sizes(sizes));
    }
  }
  return result;
}

TensorVal expand(const Call& call, Self self) { return expanded(self, call.ints(1)); }
TensorVal transpose(const Call& call, Self self) { return swapped(self, call.integer(1), call.integer(2)); }
TensorVal permute(const Call& call, Self self) {
  Dims dims = call.ints(1);
  for (std::int64_t& dim : dims) dim = axis(self, dim);
  require(dims.size() == self.sizes.size() && is_permutation(dims), "{} is no permutation of {} dims",
          format_order(call.ints(1)), self.sizes.size());
  return with_dims(self, dims);
}

TensorVal squeeze(const Call& call, Self self) {
  Dims dims = contiguous_order(self.sizes.size());
  if (call.has("dim")) dims = std::holds_alternative<Dims>(call["dim"]) ? call.ints("dim") : Dims{call.integer("dim")};
  dims = distinct_dims(dims, rank_of(self));
  return without_dims(self, [&](auto dim) { return self.sizes[dim] == 1 && std::ranges::contains(dims, dim); });
}

TensorVal unsqueeze(const Call& call, Self self) {
  const std::int64_t dim = wrap_dim(call.integer(1), rank_of(self) + 1);
  TensorVal result = self;
  result.sizes.insert(result.sizes.begin() + dim, 1);
  result.strides.insert(result.strides.begin() + dim, dim < rank_of(self) ? self.sizes[dim] * self.strides[dim] : 1);
  return result;
}

TensorVal select(const Call& call, Self self) {
  return selected(self, axis(self, call.integer("dim")), call.integer("index"));
}

TensorVal slice(const Call& call, Self self) {
  const std::int64_t dim = axis(self, call.integer("dim"));
  const std::int64_t size = self.sizes[dim];
  const std::int64_t step = call.integer("step");
  require(step > 0, "the step must be positive");
  const auto bounded = [&](std::int64_t index) { return std::clamp(index < 0 ? index + size : index, {}, size); };
  const std::int64_t start = bounded(call.integer_or("start", 0));
  const std::int64_t span = bounded(call.integer_or("end", size)) - start;
  TensorVal result = narrowed(self, dim, start, span <= 0 ? 0 : 1 + (span - 1) / step);
  result.strides[dim] = product(result.strides[dim], std::min(step, longest_step));
  return result;
}

TensorVal narrow(const Call& call, Self self) {
  const std::int64_t dim = axis(self, call.integer(1));
  const std::int64_t start = call.integer(2);
  return narrowed(self, dim, start < 0 ? start + self.sizes[dim] : start, call.integer(3));
}

TensorVal diagonal(const Call& call, Self self) {
  const std::int64_t rows = axis(self, call.integer("dim1"));
  const std::int64_t columns = axis(self, call.integer("dim2"));
  require(rows != columns, "a diagonal needs two different dims");
  const std::int64_t offset = std::clamp(call.integer("offset"), -self.sizes[rows], self.sizes[columns]);
  const std::int64_t row = offset < 0 ? -offset : 0;
  const std::int64_t column = offset > 0 ? offset : 0;
  const std::int64_t length = std::min(self.sizes[rows] - row, self.sizes[columns] - column);
  TensorVal result = without_dims(self, [&](std::int64_t dim) { return dim == rows || dim == columns; });
  if (length > 0) result.storage_offset += row * self.strides[rows] + column * self.strides[columns];
  result.sizes.push_back(length);
  result.strides.push_back(self.strides[rows] + self.strides[columns]);
  return result;
}

TensorVal unfold(const Call& call, Self self) {
  const TensorVal base = self.sizes.empty() ? TensorVal{.sizes = {1}, .strides = {1}} : self;
  const std::int64_t dim = axis(base, call.integer(1));
  const std::int64_t window = call.integer(2);
  const std::int64_t step = call.integer(3);
  require(step > 0 && window >= 0 && window <= base.sizes[dim], "the window does not fit");
  TensorVal result = self;
  result.sizes.push_back(window);
  result.strides.push_back(base.strides[dim]);
  if (!self.sizes.empty()) {
    result.sizes[dim] = (self.sizes[dim] - window) / step + 1;
    result.strides[dim] = product(self.strides[dim], std::min(step, longest_step));
  }
  return result;
}

Tensor view_of(const Tensor& tensor, Rule rule, const Call& call) {
  TensorVal view = rule(call, {tensor.dtype, tensor.sizes, tensor.strides});
  return tensor.strided(checked_sizes(std::move(view.sizes)), std::move(view.strides), view.storage_offset);
}

}  // namespace dimscope::geometry
