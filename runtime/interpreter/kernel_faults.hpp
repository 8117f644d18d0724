#pragma once

#include <cstddef>

#include "runtime/interpreter/binding.hpp"
#include "runtime/interpreter/fault.hpp"
#include "runtime/interpreter/loader.hpp"

namespace dimscope {

inline constexpr Quirk resizes_wrongly =
    quirk("resizes-wrongly", "gives a dynamic output the sizes that its dim order implies, which are not the result's");

/// Describes what goes wrong in one kernel call or delegate call.
struct KernelFaults {
  const LoadedMethod& loaded;
  std::size_t instruction;
  const Binding& binding;
  Prober& prober;

  [[nodiscard]] Fault guard_fails(const GuardFailure& failure) const;
  /// From binding, shape inference or the body.
  [[nodiscard]] Fault refuses(const Refusal& refusal) const;
  [[nodiscard]] Fault misaddresses(const Misaddressing& real) const;
  [[nodiscard]] Fault follows_quirk(const Quirk& quirk) const;
  [[nodiscard]] Fault overwrites_operand(std::size_t out, std::size_t operand) const;

 private:
  [[nodiscard]] Fault about_call(FindingKind kind, std::string message) const;
  [[nodiscard]] Fault returns_wrong_values() const;
  /// What the releases and the kernel library that we were not asked about would do, where that differs.
  [[nodiscard]] std::optional<OtherRuntimes> other_runtimes(
      const std::function<Outcome(const Contract&)>& outcome_of) const;
  [[nodiscard]] std::optional<OtherRuntimes> other_runtimes() const;
  [[nodiscard]] const Callee& callee() const { return *loaded.callee_at(instruction); }
};

}  // namespace dimscope
