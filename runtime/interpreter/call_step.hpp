#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/interpreter/kernel_faults.hpp"
#include "runtime/interpreter/machine.hpp"

namespace dimscope {

/// One kernel call or delegate call under way: what we know of it, and what has been found wrong with it.
struct CallStep {
  CallStep(MachineState& state, Binding& binding);

  [[nodiscard]] std::int32_t instruction() const { return static_cast<std::int32_t>(state.position); }
  [[nodiscard]] bool can_compute() const;
  /// Whether sizes and numbers may not be those of a real call, so that a fault in them proves nothing.
  [[nodiscard]] bool is_speculative() const;

  /// The sizes of the results, checked as resize_tensor does. Absent if only a real call could tell.
  [[nodiscard]] std::optional<Shapes> infer(const Call& call) const;

  /// The sizes that the real kernel gives the results, where those are not the right ones. Refuses as `infer` does.
  [[nodiscard]] std::optional<Shapes> wrong_sizes();

  /// `misaddress`, noting that a layout is at fault if it gives a view or refuses.
  std::optional<Misaddressing> addressed(const Call& call);

  /// The quirk by which the kernel adds to bytes that something has written. Warns if it is only the caller who may
  /// have.
  const Quirk* uncleared_leftovers();

  /// One fault for each operator, clause and source of the layout. Other faults stand alone.
  [[nodiscard]] FaultKey key_for(const void* clause, FaultKey::Site site = FaultKey::Site::call) const;
  void report_unchecked(std::string_view reason);
  /// `name` is what goes unchecked, where that is not the callee.
  void report_unchecked(std::string_view name, std::string_view reason);
  void report(const Refusal& refusal, const Guard* guard, const std::function<Fault()>& describe);
  void report_wrong(const void* clause, const std::function<Fault()>& describe);

  MachineState& state;
  Binding& binding;
  const Callee& callee;
  KernelFaults faults;

  InstructionRecord record{.status = InstructionStatus::ok};
  Taint taint = Taint::none;           ///< Of the results.
  bool has_sizes = false;              ///< Those of the results have been inferred.
  bool is_past_failure = false;        ///< A guard has failed, and we go on with what PyTorch would compute.
  Trigger trigger = Trigger::program;  ///< What a refusal from here on may be due to.
  bool is_misaddressed = false;        ///< The kernel misreads a layout, which is then behind any fault from here on.
};

// Each gives a datum for each tensor that the call writes, and reports the faults that it meets.

/// Computes the faithful and the reference results. Their sizes must have been inferred.
std::vector<Datum> run_both_ways(CallStep& step);
/// Without values: whether the contract says that the results are wrong.
std::vector<Datum> predict_results(CallStep& step);

}  // namespace dimscope
