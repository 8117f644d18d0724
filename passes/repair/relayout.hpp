#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "model/base/target.hpp"
#include "model/program/program.hpp"

namespace dimscope {

struct Relayout {
  Method method;
  std::size_t copies = 0;
  std::vector<std::string> changes;  ///< A line each.
};

/// Whether a weight that changes its dim order has its bytes moved. A check never reads them.
enum class Weights : std::uint8_t { moved, left };

/// The method with every tensor in a dim order that its instructions handle, and its memory planned anew.
Relayout relayout(const Program& program, const Method& method, const Target& target, Weights weights = Weights::moved);

}  // namespace dimscope
