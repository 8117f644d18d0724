#pragma once

#include <cstdint>

#include "model/base/error.hpp"
#include "model/program/program.hpp"

// A few bytes of a program can ask for days of work or terabytes of tensors. What a run costs is worked out from its
// sizes before it starts, so that no answer depends on the clock or on what else the machine is doing.

namespace dimscope {

class OverBudget : public Error {
 public:
  using Error::Error;
};

struct Cost {
  double operations = 0;  ///< Simple ones, of about a nanosecond each.
  double bytes = 0;       ///< Of the tensors that are live at once.
};

/// The most that a run may cost, times the environment's DIMSCOPE_LIMIT_FACTOR.
class Budget {
 public:
  /// For a program whose sizes fit one another, and which has this many bytes of weights and given inputs.
  static Budget for_sound_program(std::uint64_t size);
  /// For one whose sizes do not, so that the large ones may be damage.
  static Budget for_unsound_program(std::uint64_t size);

  /// Throws OverBudget, naming the limit.
  void enforce(const Cost& cost) const;

 private:
  Budget(Cost most, std::string_view whose) : most_(most), whose_(whose) {}

  Cost most_;
  std::string_view whose_;
};

/// Counts bytes as in use for as long as it lives, and throws OverBudget before the process would run out of memory.
/// A tensor's storage has one. So must anything else whose size the program chooses.
class MemoryClaim {
 public:
  explicit MemoryClaim(std::uint64_t bytes);
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;
  ~MemoryClaim();

 private:
  std::uint64_t bytes_;
};

/// Fails as a MemoryClaim would. Enough for a table that is soon dropped.
inline void require_memory(std::uint64_t bytes) { const MemoryClaim claim(bytes); }

/// About how many bytes of its files a method stands on. Bytes that several tensors share count once.
std::uint64_t size_of(const Program& program, const Method& method);

}  // namespace dimscope
