#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/graph/graph.hpp"
#include "model/graph/schema.hpp"
#include "model/tensor/array.hpp"

namespace dimscope {

/// What an operator computes for some arguments: a traced body, or the results of one call.
struct Definition {
  std::vector<NamedArgument> args;  ///< Each tensor is a node id, which counts from 0.
  /// The contents that each tensor must have, where the definition holds for no others.
  std::vector<std::optional<Array>> inputs;

  GraphPtr body;  ///< Its placeholders are the tensors, and it holds only for the dtypes and sizes in their vals.
  NamedArrays constants;       ///< The body's.
  std::vector<Array> results;  ///< If there is no body.
};

/// An operator of a backend or of the user, as capture found it in Python.
struct RecordedOperator {
  Schema schema;
  std::vector<Definition> definitions;  ///< An out variant has none: see Schema::functional.
};

/// By name.
using RecordedOperators = std::map<std::string, RecordedOperator, std::less<>>;

}  // namespace dimscope
