#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/document.hpp"

namespace dimscope {

/// Constant data that a program stores once.
struct Weight {
  std::string name;
  std::uint64_t bytes = 0;
  std::string delegate;  ///< The backend that holds it; empty for one of the program's own.
  std::optional<std::string> same_bytes_as;
  std::string method;
  ValueIndex value = no_value;  ///< For one of the program's own.
  std::optional<Bytes> contents;
};

/// Largest first. A blob that we cannot read counts as one weight. Reads a weight only if another may be the same.
std::vector<Weight> weights_of(const Document& document);

}  // namespace dimscope
