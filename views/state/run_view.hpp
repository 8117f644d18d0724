#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/run.hpp"

namespace dimscope {

enum class InputSource : std::uint8_t { own, random, ramp, file };
/// How the caller lays out the inputs of rank 4 and 5. The runtime takes the bytes as they come.
enum class InputOrder : std::uint8_t { as_exported, contiguous, channels_last };

struct InputChoice {
  InputSource source = InputSource::own;
  std::filesystem::path file;
  InputOrder order = InputOrder::as_exported;

  bool operator==(const InputChoice&) const = default;
};

struct Breakpoints {
  std::set<std::size_t> instructions;
  std::set<std::string, std::less<>> operators;
  bool on_mismatch = false;
  bool on_nan = false;

  /// Whether a run pauses before this instruction.
  [[nodiscard]] bool before(const Method& method, std::size_t instruction) const {
    return instructions.contains(instruction) || operators.contains(method.label_of(instruction));
  }
  bool operator==(const Breakpoints&) const = default;
};

/// A run as it stood when it last came to rest.
struct RunView {
  Run::State state = Run::State::idle;
  std::size_t position = 0;
  std::size_t steps_taken = 0;
  bool can_go_on = false;
  std::vector<InstructionRecord> records;
  std::optional<std::size_t> stopped_at;  ///< The instruction to show.
  std::string summary;                    ///< "Paused before instruction 2: breakpoint".
};

using RunViewPtr = std::shared_ptr<const RunView>;

/// That of an instruction which has not run, if `run` is null.
inline InstructionRecord record_of(const RunViewPtr& run, std::size_t instruction) {
  return run && instruction < run->records.size() ? run->records[instruction] : InstructionRecord{};
}

}  // namespace dimscope
