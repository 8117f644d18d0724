#include "passes/compiler/decompositions/traced_tensor.hpp"

#include <algorithm>
#include <utility>

#include "model/base/error.hpp"
#include "passes/compiler/decompositions/tracer.hpp"
#include "passes/meta/strides.hpp"
#include "runtime/tensor/relabelling.hpp"

namespace dimscope::lowering {
namespace {

/// The dtype of a Python number: bool, int64 or the default float.
DType dtype_of_number(const Argument& number) {
  if (number.get<bool>() != nullptr) return DType::boolean;
  return number.get<double>() != nullptr ? DType::float32 : DType::int64;
}

int category_of(DType dtype) {
  if (dtype == DType::boolean) return 0;
  return is_integer(dtype) ? 1 : 2;
}

}  // namespace

Operand::Operand(const Tensor& tensor) : argument{tensor.handle()} {}

Operand::Operand(const std::vector<Tensor>& tensors)
    : Operand(std::vector<std::optional<Tensor>>(tensors.begin(), tensors.end())) {}

Operand::Operand(const std::vector<std::optional<Tensor>>& tensors) {
  Argument::List list;
  for (const auto& tensor : tensors) list.push_back(Operand(tensor).argument);
  argument.value = std::move(list);
}

const TensorVal& Tensor::val() const {
  const TensorVal* tensor = tracer_->val(*this).tensor();
  if (tensor == nullptr) fail("an operand has no tensor val");
  return *tensor;
}

std::int64_t Tensor::size(std::int64_t dim) const { return val().sizes.at(static_cast<std::size_t>(wrap(dim))); }

std::int64_t Tensor::wrap(std::int64_t dim) const {
  const std::int64_t dims = std::max<std::int64_t>(rank(), 1);
  if (dim < -dims || dim >= dims) fail("dim {} is out of range for sizes {}", dim, format_sizes(val().sizes));
  return dim < 0 ? dim + dims : dim;
}

MemoryFormat Tensor::suggested_format() const {
  if (!suggests_channels_last(val())) return MemoryFormat::contiguous;
  return rank() == 4 ? MemoryFormat::channels_last : MemoryFormat::channels_last_3d;
}

Tensor Tensor::op(std::string_view name, Operands rest, Keywords keywords) const {
  std::vector<Operand> operands{*this};
  operands.insert(operands.end(), rest);
  return tracer_->call(name, operands, keywords);
}

Tensor Tensor::item(std::size_t index) const { return tracer_->item(*this, index); }

std::vector<Tensor> Tensor::items() const {
  std::vector<Tensor> all;
  const std::size_t count = tracer_->item_count(*this);
  for (std::size_t i = 0; i < count; ++i) all.push_back(item(i));
  return all;
}

Tensor Tensor::detached() const { return tracer_->detached(*this); }

Tensor Tensor::reshape(const Dims& sizes) const {
  if (is_contiguous(val())) return view(sizes);
  const Dims exact = resolve_view_sizes(sizes, element_count(val().sizes));
  if (view_strides(val(), exact)) return view(exact);
  return op("clone", {}, {{"memory_format", MemoryFormat::contiguous}}).view(exact);
}

Tensor Tensor::transpose(std::int64_t a, std::int64_t b) const {
  Dims dims = iota(rank());
  if (rank() > 0) std::swap(dims[static_cast<std::size_t>(wrap(a))], dims[static_cast<std::size_t>(wrap(b))]);
  return permute(dims);
}

Tensor Tensor::slice(std::int64_t dim, std::int64_t start, std::int64_t end) const {
  return op("slice.Tensor", {dim, start, end});
}

std::vector<Tensor> Tensor::chunk(std::int64_t count, std::int64_t dim) const {
  return op("chunk", {count, dim}).items();
}

std::vector<Tensor> Tensor::unbind(std::int64_t dim) const { return op("unbind.int", {dim}).items(); }

Tensor Tensor::sum(const Operand& dims, bool keepdim) const { return op("sum.dim_IntList", {dims, keepdim}); }

Tensor Tensor::contiguous(MemoryFormat format) const {
  const TensorVal& own = val();
  const bool has_format =
      format == MemoryFormat::contiguous || format == MemoryFormat::preserve
          ? is_contiguous(own)
          : rank() >= 4 && is_dense_in(own.sizes, own.strides, channels_last_order(own.sizes.size()));
  return has_format ? *this : op("clone", {}, {{"memory_format", format}});
}

Tensor Tensor::to(DType wanted) const { return wanted == dtype() ? *this : op("_to_copy", {}, {{"dtype", wanted}}); }

Tensor Tensor::widened() const {
  return dtype() == DType::float16 || dtype() == DType::bfloat16 ? to(DType::float32) : *this;
}

Tensor operator+(const Tensor& a, const Operand& b) { return a.op("add.Tensor", {b}); }
Tensor operator-(const Tensor& a, const Operand& b) { return a.op("sub.Tensor", {b}); }
Tensor operator*(const Tensor& a, const Operand& b) { return a.op("mul.Tensor", {b}); }
Tensor operator/(const Tensor& a, const Operand& b) { return a.op("div.Tensor", {b}); }

Tensor subtract_from(const Operand& number, const Tensor& tensor) {
  return tensor.tracer().call("sub.Tensor", {number, tensor});
}

Tensor where(const Tensor& condition, const Operand& chosen, const Operand& otherwise) {
  Tracer& tracer = condition.tracer();
  // A number takes the other choice's dtype, unless it is of a higher category.
  const auto as_tensor = [&](const Operand& choice, const Operand& other) -> Operand {
    if (choice.argument.get<NodeId>() != nullptr) return choice;
    const NodeId* tensor = other.argument.get<NodeId>();
    const DType theirs = tensor != nullptr ? Tensor(tracer, *tensor).dtype() : dtype_of_number(other.argument);
    const DType own = dtype_of_number(choice.argument);
    return tracer.call("scalar_tensor", {choice}, {{"dtype", category_of(own) > category_of(theirs) ? own : theirs}});
  };
  const Operand second = as_tensor(otherwise, chosen);
  return condition.op("where.self", {as_tensor(chosen, otherwise), second});
}

Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim) {
  return tensors.at(0).tracer().call("cat", {tensors, dim});
}

Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim) {
  return tensors.at(0).tracer().call("stack", {tensors, dim});
}

Dims iota(std::int64_t count) { return contiguous_order(static_cast<std::size_t>(std::max<std::int64_t>(count, 0))); }

Dims joined(Dims front, DimsView back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Dims inverse_of(const Dims& permutation) {
  Dims inverse(permutation.size());
  for (std::int64_t i = 0; i < std::ssize(permutation); ++i) {
    inverse.at(static_cast<std::size_t>(permutation[i] + (permutation[i] < 0 ? std::ssize(permutation) : 0))) = i;
  }
  return inverse;
}

std::int64_t positive(std::int64_t value, std::string_view name) {
  if (value <= 0) fail("{} is {}, not positive", name, value);
  return value;
}

}  // namespace dimscope::lowering
