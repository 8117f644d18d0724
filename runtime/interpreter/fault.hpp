#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "model/finding.hpp"
#include "runtime/contract/probe.hpp"

namespace dimscope {

/// What a fault of a call needs in order to show.
enum class Trigger : std::uint8_t { program, input_sizes, input_values };

/// What a fault comes down to. Blame and advice go by this, and never by the fault's words.
enum class Broken : std::uint8_t {
  other,            ///< Its kind says all.
  layout,           ///< A guard on dim orders, an assumption about strides, or a view of bytes in another order.
  arena_size,       ///< A tensor lies past its arena.
  constant_buffer,  ///< The program keeps its weights in the deprecated table.
  absent_ptd,
  absent_weights,  ///< The file is a program's structure alone.
  moved_base,      ///< A static view is of a branch's result.
  fresh_arena,     ///< The read is of bytes that only the caller can have set.
  in_the_witness,  ///< The installed runtime failed, where we foresaw no such thing.
  test_case,       ///< A result is not what a .bpte expects.
  made_up_inputs,  ///< They give NaN.
  dynamic_sizes,   ///< The method takes none but its bounds.
};

/// What the runtimes that we were not asked about would do with the call, where that is something else.
struct OtherRuntimes {
  std::map<Outcome, std::vector<std::size_t>> releases;  ///< As indices into `known_releases()`.
  std::optional<Outcome> other_library;
};

/// One thing that goes wrong in a method.
struct Fault : Observation {
  Broken broken = Broken::other;
  Trigger trigger = Trigger::program;
  std::optional<OtherRuntimes> elsewhere;
};

inline bool is_due_to_sizes(const Fault& fault) {
  return fault.trigger == Trigger::input_sizes || fault.kind == FindingKind::input_refused;
}

/// What the real runtime will do with a method.
struct Prediction {
  Verdict verdict = Verdict::ok;
  std::optional<int> error_code;
  std::optional<std::int32_t> instruction;
  std::vector<Fault> faults;  ///< Worst first.

  [[nodiscard]] bool has_error() const { return std::ranges::contains(faults, Severity::error, &Fault::severity); }
};

}  // namespace dimscope
