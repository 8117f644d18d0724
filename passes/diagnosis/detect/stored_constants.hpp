#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/traced_compile.hpp"

// The emitter leaves no graph. What it can get wrong shows in the bytes that it stores.

namespace dimscope {

enum class Constants : std::uint8_t {
  unusual,  ///< Only those that are not contiguous, which are few: reading the others takes as long as a run.
  all,
};

/// An error for the weights whose bytes, read by their label, are not the values that the last graph has.
std::vector<Finding> check_stored_constants(const Audit& audit, const Emitted& emitted, Constants which);

/// An error if the program starts mutable buffers from nothing that did not start from zero in the model.
std::vector<Finding> check_initial_state(const Audit& audit, const Emitted& emitted);

/// A tensor of the program, and the model's own values for it.
struct TrueContents {
  ValueIndex value = no_value;
  const Node* node = nullptr;
  Array array;
};

// What the two checks above are about.
std::vector<TrueContents> misstored_constants(const Audit& audit, const Emitted& emitted, Constants which);
std::vector<TrueContents> lost_initial_values(const Audit& audit, const Emitted& emitted);

/// For a bare .pte: a warning if the target's own compiler would have misordered one of the method's weights.
std::optional<Finding> doubt_weight_order(const Method& method, Release release);

}  // namespace dimscope
