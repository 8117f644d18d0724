#include "runtime/kernels/operands.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "model/base/limits.hpp"

namespace dimscope {
namespace {

bool works_on_outermost_slabs(const Call& call) {
  const DimOrder& order = call.out().dim_order;
  bool share_order = true;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t, int) { share_order &= tensor.dim_order == order; });
  const Dims dims = call.has("dims") ? call.ints("dims") : dim_or_dims(call);
  return share_order && !order.empty() && order[0] == 0 && distinct_dims(dims, std::ssize(order)) == Dims{0};
}

}  // namespace

DType out_dtype_or(const Call& call, DType other) { return call.has("out") ? call.tensor("out").dtype : other; }

std::int64_t checked_size(std::int64_t size) {
  require(size >= 0 && size <= std::numeric_limits<std::int32_t>::max(), "{} is not a valid size", size);
  return size;
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) { return checked_size(checked_size(a) * checked_size(b)); }

Dims checked_sizes(Dims sizes) {
  std::ranges::for_each(sizes, checked_size);
  validate_sizes(sizes);
  return sizes;
}

Dims dim_or_dims(const Call& call) {
  if (!call.has("dim")) return {};
  return std::holds_alternative<Dims>(call["dim"]) ? call.ints("dim") : Dims{call.integer("dim")};
}

Dims distinct_dims(DimsView dims, std::int64_t rank) {
  Dims wrapped;
  for (const std::int64_t dim : dims) wrapped.push_back(wrap_dim(dim, rank));
  std::ranges::sort(wrapped);
  if (std::ranges::adjacent_find(wrapped) != wrapped.end()) refuse(format_order(dims) + " repeats a dim");
  return rank == 0 ? Dims() : wrapped;
}

std::int64_t existing_dim(std::int64_t dim, const Tensor& tensor) {
  require(tensor.rank() > 0, "a tensor of rank 0 has no dim {}", dim);
  return wrap_dim(dim, tensor.rank());
}

Dims resized(Dims sizes, std::int64_t dim, std::int64_t size) {
  if (!sizes.empty()) sizes[wrap_dim(dim, std::ssize(sizes))] = size;
  return sizes;
}

Tensor split_dim(const Tensor& tensor, std::int64_t dim, std::int64_t inner) {
  dim = existing_dim(dim, tensor);
  Dims sizes = resized(tensor.sizes, dim, inner);
  Dims strides = tensor.strides;
  sizes.insert(sizes.begin() + dim, tensor.sizes[dim] / inner);
  strides.insert(strides.begin() + dim, tensor.strides[dim] * inner);
  return tensor.strided(std::move(sizes), std::move(strides));
}

Guard fits_out_dtype(std::string_view scalar) {
  return guard(fmt::format("{} fits out's dtype", scalar), [scalar](const Call& call) {
    return !call.has(scalar) || fits_in(call.scalar(scalar), call.out().dtype);
  });
}

DimsView without_leading_ones(DimsView sizes) {
  return {std::ranges::find_if(sizes, [](std::int64_t size) { return size != 1; }), sizes.end()};
}

Assumption flat_unless_broadcasting(Names inputs, std::string_view out) {
  const std::string names = listed({inputs.begin(), inputs.end()});
  std::string text = fmt::format("addresses {} as if contiguous (and {} too, where nothing is broadcast)", out, names);
  return addressing(std::move(text), [inputs = std::move(inputs), out](Call& call) {
    const DimsView sizes = without_leading_ones(call.tensor(out).sizes);
    const bool is_flat = std::ranges::all_of(inputs, [&](std::string_view name) {
      return std::ranges::equal(without_leading_ones(call.tensor(name).sizes), sizes);
    });
    call.address_as_contiguous(out);
    if (!is_flat) return;
    for (const std::string_view name : inputs) call.address_as_contiguous(name);
  });
}

Assumption slabs_as_if_contiguous(Names operands) {
  return as_if_contiguous(std::move(operands)).unless("it works along dim 0 of one layout", works_on_outermost_slabs);
}

Dims strides_with_default_rewind(const Tensor& tensor, DimsView dims) {
  constexpr double far_outside = 4.0 * limits::tensor_elements.most;
  const Dims labelled = strides_for(tensor.sizes, tensor.dim_order);
  Dims walked = labelled;
  for (std::size_t i = dims.size(); i-- > 1;) {
    const std::int64_t inner = dims[i];
    const double covered = static_cast<double>(tensor.sizes[inner]) * static_cast<double>(walked[inner]);
    walked[dims[i - 1]] +=
        static_cast<std::int64_t>(std::clamp(covered, -far_outside, far_outside)) - labelled[inner - 1];
  }
  return walked;
}

std::vector<Guard> operator+(std::vector<Guard> guards, Guard last) {
  guards.push_back(std::move(last));
  return guards;
}

}  // namespace dimscope
