#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/graph.hpp"

namespace dimscope {

struct Parameter {
  std::string name;
  std::string type;  ///< Without alias marks or lengths: "Tensor", "Tensor?[]", "int[]", "Scalar?". SymInt is "int".
  std::optional<Argument> default_value;
  bool is_written = false;  ///< An out argument, or mutated in place.
  bool is_out = false;
  bool is_scratch = false;  ///< What it holds is never read.

  [[nodiscard]] bool holds_tensors() const { return type.starts_with("Tensor"); }
};

/// An operator's signature. The ATen and Edge dialects share one; the out variant has its own.
struct Schema {
  std::string name;  ///< "aten::add.Tensor", "aten::relu", "aten::add.out".
  std::vector<Parameter> parameters;
  std::vector<std::string> returns;  ///< Types.
  std::string out_variant;           ///< "aten::add.out" for "aten::add.Tensor"; otherwise empty.
  std::string functional;            ///< The reverse.

  [[nodiscard]] std::optional<std::size_t> index_of(std::string_view parameter) const;
};

/// Null for an operator that we have no schema for. Prim ops have one too. Thread-safe; the result lives forever.
const Schema* find_schema(std::string_view name);

/// The node's arguments in the schema's order, with defaults filled in and None for any that is still missing.
std::vector<Argument> bind_arguments(const Node& node, const Schema& schema);

}  // namespace dimscope
