#pragma once

#include <cstddef>

#include "model/finding.hpp"
#include "runtime/interpreter/binding.hpp"
#include "runtime/interpreter/loader.hpp"

namespace dimscope {

/// Words what goes wrong in one kernel call or delegate call.
struct KernelFindings {
  const LoadedMethod& loaded;
  std::size_t instruction;
  const Binding& binding;
  Prober& prober;

  [[nodiscard]] Finding guard_fails(const GuardFailure& failure) const;
  /// From binding, shape inference or the body.
  [[nodiscard]] Finding refuses(const Refusal& refusal) const;
  [[nodiscard]] Finding misaddresses(const Misaddressing& real) const;
  [[nodiscard]] Finding follows_quirk(const Quirk& quirk) const;
  [[nodiscard]] Finding overwrites_operand(std::size_t out, std::size_t operand) const;

 private:
  [[nodiscard]] Finding about_call(FindingKind kind, std::string message) const;
  [[nodiscard]] Finding returns_wrong_values() const;
  /// What the releases and the kernel library that we were not asked about would do, where that differs.
  [[nodiscard]] std::string other_runtimes(const std::function<Outcome(const Contract&)>& outcome_of) const;
  [[nodiscard]] std::string other_runtimes() const;
  [[nodiscard]] const Callee& callee() const { return *loaded.callee_at(instruction); }
};

}  // namespace dimscope
