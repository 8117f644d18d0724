#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "passes/diagnosis/detect/traced_compile.hpp"

// The emitter leaves no graph. What it can get wrong shows in the bytes that it stores.

namespace dimscope {

enum class Constants : std::uint8_t {
  unusual,  ///< Only those that are not contiguous, which are few: reading the others takes as long as a run.
  all,
};

/// A tensor of the program, and the model's own values for it.
struct TrueContents {
  ValueIndex value = no_value;
  const Node* node = nullptr;
  Array array;
};

/// The weights whose bytes, read by their label, are not the values that the last graph has.
std::vector<TrueContents> misstored_constants(const Audit& audit, const Emitted& emitted, Constants which);

/// The mutable buffers that the program starts from nothing, and that did not start from zero in the model.
std::vector<TrueContents> lost_initial_values(const Audit& audit, const Emitted& emitted);

/// The weight as the program has it.
Array as_stored(const Emitted& emitted, const TrueContents& weight);

/// For a bare .pte: a weight that the release's own compiler would have misordered.
std::optional<ValueIndex> weight_in_doubt(const Method& method, Release release);

}  // namespace dimscope
