#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/interpreter/fault.hpp"

namespace dimscope {

/// The faults from which a value may be wrong, as a handle into a FaultLog.
enum class Taint : std::uint32_t { none };

/// Two reports with one key are of one fault.
struct FaultKey {
  enum class Site : std::uint8_t {
    loading,
    input,
    input_layout,
    control,
    call,
    hidden_call,
    unchecked_call,
    unvisited,
    uncleared,
    self_overlap,
    view,
    hidden_view,
    moved_base,
    overlap,
    unwritten,
    unwritten_state,
    non_finite,
    made_up_nan,
    test_case,
  };

  Site site;
  std::int64_t place = 0;        ///< A value, an instruction or whatever else tells two of that site apart.
  std::string_view callee;       ///< Owned by the LoadedMethod.
  const void* clause = nullptr;  ///< The guard, assumption or quirk.

  auto operator<=>(const FaultKey&) const = default;
};

/// The faults of a run or a check: one for each root cause, and what became of each wrong value.
class FaultLog {
 public:
  enum class Effect : std::uint8_t {
    none,     ///< The fault stands as it is.
    refuses,  ///< The real runtime stops with the fault's error code.
    aborts,
    spoils,  ///< A value is wrong. That is an error if it reaches a result, and otherwise a warning.
  };

  /// Records a fault, calling `describe` only if `key` is new. A known key at another instruction is a repetition of
  /// the same fault, and is listed under the first.
  Taint report(const FaultKey& key, std::optional<std::int32_t> instruction, Effect effect,
               const std::function<Fault()>& describe);

  [[nodiscard]] Taint merge(Taint a, Taint b);
  /// Says that a value with this taint is a result, such as "output 0 is wrong".
  void reaches_result(Taint taint, const std::string& consequence);
  /// Says that every wrong value has been followed to its end.
  void settle();

  /// How many distinct faults have spoiled a value.
  [[nodiscard]] std::size_t spoiling_faults() const { return spoiling_faults_; }
  [[nodiscard]] bool has_error() const;
  /// Whether the real runtime would refuse or abort.
  [[nodiscard]] bool has_stop() const;
  [[nodiscard]] Prediction prediction(const std::string& method) const;

 private:
  struct Entry {
    Fault fault;
    Effect effect = Effect::none;
    Taint taint = Taint::none;
    std::set<std::int32_t> repeats;
    std::vector<std::string> results;
    bool is_settled = false;
    bool is_at_instruction = false;

    [[nodiscard]] bool stops() const { return effect == Effect::refuses || effect == Effect::aborts; }
    [[nodiscard]] bool is_harmless() const { return effect == Effect::spoils && is_settled && results.empty(); }
    [[nodiscard]] Fault completed() const;
  };
  /// A fault's own taint, or the union of two others.
  struct TaintNode {
    std::size_t entry = 0;
    Taint left = Taint::none;
    Taint right = Taint::none;
  };

  Taint add_node(TaintNode node);

  std::vector<Entry> entries_;
  std::map<FaultKey, std::size_t> entry_of_key_;
  std::vector<TaintNode> nodes_{1};
  std::size_t spoiling_faults_ = 0;
};

}  // namespace dimscope
