#pragma once

#include <optional>
#include <string>

#include "model/base/bytes.hpp"
#include "model/graph/graph.hpp"
#include "model/tensor/array.hpp"

namespace dimscope::tosa {

/// The main block of a TOSA graph. Each node has its tensor's name and a spec, and calls one of operators.hpp.
struct Blob {
  GraphPtr graph;
  NamedArrays constants;
  std::optional<std::string> unsupported;  ///< The first thing in it that we cannot run.
};

/// Fails on a damaged blob.
Blob read_blob(const Bytes& bytes);

}  // namespace dimscope::tosa
