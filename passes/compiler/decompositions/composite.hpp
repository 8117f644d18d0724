#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/base/error.hpp"
#include "model/graph/schema.hpp"
#include "passes/compiler/decompositions/traced_tensor.hpp"

namespace dimscope::lowering {

/// The call that a decomposition replaces. Each accessor fails if the argument is of another type.
class Call {
 public:
  Call(Tracer& tracer, const Node& node, const Schema& schema)
      : tracer_(tracer), node_(node), schema_(schema), arguments_(bind_arguments(node, schema)) {}

  [[nodiscard]] Release release() const;
  /// Whether the operator's name contains `part`, for a decomposition that serves several.
  [[nodiscard]] bool is(std::string_view part) const { return node_.target.contains(part); }

  /// The argument or its default. None if this operator has no such parameter.
  const Argument& operator[](std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return !(*this)[name].is_none(); }
  /// The first argument.
  [[nodiscard]] Tensor self() const { return tensor(schema_.parameters.at(0).name); }
  [[nodiscard]] Tensor tensor(std::string_view name) const { return {tracer_, typed<NodeId>(name)}; }
  [[nodiscard]] std::optional<Tensor> optional_tensor(std::string_view name) const;
  [[nodiscard]] std::vector<Tensor> tensors(std::string_view name) const;
  [[nodiscard]] std::int64_t integer(std::string_view name) const;
  /// A lone number counts as a list of one.
  [[nodiscard]] Dims integers(std::string_view name) const;
  /// `count` numbers, where one stands for all.
  [[nodiscard]] Dims integers(std::string_view name, std::size_t count) const;
  [[nodiscard]] double real(std::string_view name) const;
  [[nodiscard]] std::vector<double> reals(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const { return has(name) && typed<bool>(name); }
  [[nodiscard]] const std::string& text(std::string_view name) const { return typed<std::string>(name); }
  [[nodiscard]] DType dtype_or(DType fallback) const { return has("dtype") ? typed<DType>("dtype") : fallback; }
  [[nodiscard]] std::optional<MemoryFormat> memory_format() const;

  /// Calls an ATen operator that takes no tensor first.
  Tensor make(std::string_view name, Operands operands, Keywords keywords = {}) const;
  [[nodiscard]] Tensor arange(std::int64_t start, std::int64_t end, std::optional<DType> dtype = {}) const;
  /// Calls the one operator that this call comes down to. Where we cannot infer its val, this call's serves.
  Tensor becomes(std::string_view name, const std::vector<Operand>& operands) const;
  /// Passes the same arguments, by position, to another ATen operator.
  [[nodiscard]] Tensor forward_to(std::string_view name) const;
  /// Records the call itself, for a release that does not decompose it.
  [[nodiscard]] Tensor keep() const;
  [[nodiscard]] Tensor tuple(const std::vector<Tensor>& items) const;

 private:
  template <class Type>
  [[nodiscard]] const Type& typed(std::string_view name) const {
    const Type* value = (*this)[name].template get<Type>();
    if (value == nullptr) fail("its argument {} is symbolic, or not of the schema's type", name);
    return *value;
  }

  Tracer& tracer_;
  const Node& node_;
  const Schema& schema_;
  std::vector<Argument> arguments_;
};

struct Decomposition {
  std::string_view operators;  ///< Without "aten::", and with spaces between them.
  Tensor (*lower)(const Call&);
};

using Decompositions = std::span<const Decomposition>;

Decompositions activation_decompositions();
Decompositions attention_decompositions();
Decompositions convolution_decompositions();
Decompositions creation_decompositions();
Decompositions einsum_decompositions();
Decompositions elementwise_decompositions();
Decompositions indexing_decompositions();
Decompositions normalization_decompositions();
Decompositions padding_decompositions();
Decompositions pooling_decompositions();
Decompositions product_decompositions();
Decompositions recurrent_decompositions();
Decompositions reduction_decompositions();
Decompositions resampling_decompositions();
Decompositions view_decompositions();

/// Null if we have none.
const Decomposition* find_decomposition(std::string_view target);

}  // namespace dimscope::lowering
