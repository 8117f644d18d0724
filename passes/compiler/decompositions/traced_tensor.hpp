#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/graph.hpp"

// A small imitation of torch's API that records nodes, so that a decomposition reads like the formula that it is.

namespace dimscope::lowering {

class Tracer;
class Tensor;

/// Anything that can be passed to an operator. A tensor is held as a NodeId, which here is its handle in the Tracer.
struct Operand {
  Argument argument;

  Operand() = default;
  Operand(Argument value) : argument(std::move(value)) {}
  Operand(bool value) : argument{value} {}
  Operand(int value) : argument{std::int64_t{value}} {}
  Operand(std::int64_t value) : argument{value} {}
  Operand(double value) : argument{value} {}
  Operand(const char* value) : argument{std::string(value)} {}
  Operand(DType value) : argument{value} {}
  Operand(MemoryFormat value) : argument{value} {}
  Operand(const Dims& values) : argument(Argument::list_of(values)) {}
  Operand(const Tensor& tensor);
  Operand(const std::vector<Tensor>& tensors);
  Operand(const std::vector<std::optional<Tensor>>& tensors);
  template <class Value>
  Operand(const std::optional<Value>& value) : Operand(value ? Operand(*value) : Operand()) {}
};

inline const Operand none;

struct Keyword {
  std::string_view name;
  Operand value;
};

using Operands = std::initializer_list<Operand>;
using Keywords = std::initializer_list<Keyword>;

/// A tensor, or a tuple of them, as Python would hold it: a write through any view of its storage shows in it.
class Tensor {
 public:
  Tensor(Tracer& tracer, NodeId handle) : tracer_(&tracer), handle_(handle) {}

  [[nodiscard]] Tracer& tracer() const { return *tracer_; }
  [[nodiscard]] NodeId handle() const { return handle_; }

  [[nodiscard]] const TensorVal& val() const;
  [[nodiscard]] DType dtype() const { return val().dtype; }
  [[nodiscard]] Dims sizes() const { return val().sizes; }
  [[nodiscard]] std::int64_t rank() const { return std::ssize(val().sizes); }
  [[nodiscard]] std::int64_t size(std::int64_t dim) const;
  /// Counts a negative dim from the end, and fails on one that is out of range.
  [[nodiscard]] std::int64_t wrap(std::int64_t dim) const;
  [[nodiscard]] MemoryFormat suggested_format() const;

  /// Calls an ATen operator, such as "add.Tensor", with this as its first argument.
  Tensor op(std::string_view name, Operands rest = {}, Keywords keywords = {}) const;
  [[nodiscard]] Tensor item(std::size_t index) const;
  [[nodiscard]] std::vector<Tensor> items() const;

  [[nodiscard]] Tensor view(const Dims& sizes) const { return op("view", {sizes}); }
  /// The same value, but later writes to it stop here. For an operator whose result torch takes to be new.
  [[nodiscard]] Tensor detached() const;
  [[nodiscard]] Tensor reshape(const Dims& sizes) const;
  [[nodiscard]] Tensor expand(const Dims& sizes) const { return op("expand", {sizes}); }
  [[nodiscard]] Tensor permute(const Dims& dims) const { return op("permute", {dims}); }
  [[nodiscard]] Tensor transpose(std::int64_t a, std::int64_t b) const;
  [[nodiscard]] Tensor squeeze(std::int64_t dim) const { return op("squeeze.dims", {Dims{dim}}); }
  [[nodiscard]] Tensor unsqueeze(std::int64_t dim) const { return op("unsqueeze", {dim}); }
  [[nodiscard]] Tensor slice(std::int64_t dim, std::int64_t start, std::int64_t end) const;
  [[nodiscard]] std::vector<Tensor> chunk(std::int64_t count, std::int64_t dim) const;
  [[nodiscard]] std::vector<Tensor> unbind(std::int64_t dim) const;
  [[nodiscard]] Tensor clamp(const Operand& low, const Operand& high) const { return op("clamp", {low, high}); }
  [[nodiscard]] Tensor sum(const Operand& dims, bool keepdim = false) const;
  /// This very tensor if it has the format already.
  [[nodiscard]] Tensor contiguous(MemoryFormat format = MemoryFormat::contiguous) const;
  /// This very tensor if it has the dtype already.
  [[nodiscard]] Tensor to(DType dtype) const;
  /// In the dtype that torch computes in: float32 for the 16-bit floats.
  [[nodiscard]] Tensor widened() const;

 private:
  Tracer* tracer_;
  NodeId handle_;
};

Tensor operator+(const Tensor& a, const Operand& b);
Tensor operator-(const Tensor& a, const Operand& b);
Tensor operator*(const Tensor& a, const Operand& b);
Tensor operator/(const Tensor& a, const Operand& b);
/// number - tensor.
Tensor subtract_from(const Operand& number, const Tensor& tensor);
/// torch.where. One of the choices, or both, may be a number.
Tensor where(const Tensor& condition, const Operand& chosen, const Operand& otherwise);
Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim);
Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim);

/// 0, 1, ... up to `count`.
Dims iota(std::int64_t count);
Dims joined(Dims front, DimsView back);
Dims inverse_of(const Dims& permutation);
/// Fails unless `value`, which the user knows as `name`, is above 0.
std::int64_t positive(std::int64_t value, std::string_view name);

}  // namespace dimscope::lowering
