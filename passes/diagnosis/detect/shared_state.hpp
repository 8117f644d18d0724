#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/document.hpp"

namespace dimscope {

/// A method that does not see what another writes to some buffers, or whose loading wipes that out.
struct StateGap {
  enum class Kind : std::uint8_t { frozen_copy, own_copy, reset };

  Kind kind = Kind::frozen_copy;
  std::string writer;
  std::string other;
  std::vector<std::string> buffers;
};

/// A bare .pte shows these only of the buffers that it names or shares.
std::vector<StateGap> find_state_gaps(const Document& document);

}  // namespace dimscope
