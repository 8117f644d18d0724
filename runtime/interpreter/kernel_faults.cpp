#include "runtime/interpreter/kernel_faults.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/contract/registration.hpp"
#include "runtime/interpreter/memory_faults.hpp"

namespace dimscope {
namespace {

std::string_view describe_what_if(Outcome outcome) {
  if (outcome == Outcome::refused) return "refuse too";
  if (outcome == Outcome::unknown) return "accept these";
  return outcome == Outcome::wrong ? "accept these, and get wrong values" : "accept these, which are the same bytes";
}

bool is_named(const Guard& guard, const Call& call, const BoundTensor& tensor) {
  return std::ranges::contains(guard.operands, call.schema->parameters[tensor.parameter].name);
}

/// Why the operand breaks the guard, or null if it does not.
const char* remark_for(const Guard& guard, const Operand& operand, bool some_are_channels_last) {
  const bool is_contiguous = is_contiguous_order(operand.dim_order);
  const bool is_channels_last = is_channels_last_order(operand.dim_order);
  const char* if_neither = is_contiguous || is_channels_last ? nullptr : "neither contiguous nor channels-last";
  switch (guard.test) {
    case Guard::Test::same_dim_order:
      return is_contiguous && some_are_channels_last ? "differs" : if_neither;
    case Guard::Test::default_dim_order:
      return is_contiguous ? nullptr : "not contiguous";
    case Guard::Test::default_or_channels_last:
      return if_neither;
    default:
      return "";
  }
}

void mark_operands(std::vector<Operand>& operands, const Guard& guard, const Binding& binding) {
  std::vector<Operand*> named;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (is_named(guard, binding.call, binding.tensors[i])) named.push_back(&operands[i]);
  }
  const bool some_are_channels_last = std::ranges::any_of(named, is_channels_last_order, &Operand::dim_order);
  for (Operand* operand : named) {
    if (const char* remark = remark_for(guard, *operand, some_are_channels_last)) *operand = at_fault(*operand, remark);
  }
}

}  // namespace

Fault KernelFaults::about_call(FindingKind kind, std::string message) const {
  Fault fault{{.kind = kind, .severity = Severity::error, .message = std::move(message)}};
  place(fault, loaded.method, instruction);
  // A binding that was refused part-way has fewer tensors than its call.
  auto bound = binding.tensors.begin();
  binding.call.for_each_tensor([&](const Tensor& tensor, std::size_t parameter, int) {
    if (bound == binding.tensors.end() || bound->parameter != parameter) return;
    fault.operands.push_back(operand_for(binding.name_of(*bound), tensor, bound->slot));
    ++bound;
  });
  return fault;
}

Fault KernelFaults::refuses(const Refusal& refusal) const {
  const std::string runtime = runtime_name(loaded.target);
  const std::string where = instruction_name(loaded.method, instruction);
  const int code = static_cast<int>(refusal.code);
  Fault fault;
  if (refusal.kind == Refusal::Kind::error) {
    fault = about_call(FindingKind::kernel_refuses,
                       fmt::format("{} refuses {}, with {}", runtime, where, describe_error_code(code)));
    fault.error_code = code;
  } else if (refusal.kind == Refusal::Kind::abort) {
    fault = about_call(FindingKind::kernel_refuses, fmt::format("{} aborts at {}", runtime, where));
  } else {
    fault = about_call(FindingKind::silently_wrong,
                       fmt::format("{} goes out of bounds at {}: it returns garbage or crashes", runtime, where));
  }
  fault.rule = refusal.what();
  return fault;
}

Fault KernelFaults::guard_fails(const GuardFailure& failure) const {
  const Guard& guard = *failure.guard;
  Fault fault = refuses(failure.refusal);
  if (guard.is_about_layout()) fault.broken = Broken::layout;
  mark_operands(fault.operands, guard, binding);
  if (!failure.is_explained && guard.test != Guard::Test::same_dim_order) {
    fault.rule = "the kernel requires that " + guard.describe();
  }
  if (guard.is_about_layout() && loaded.target.rule != LayoutRule::size1) {
    const Outcome outcome = predict(*callee().kernel, callee().contract, binding.call, LayoutRule::size1, prober);
    fault.rule += fmt::format("; a size-1-aware rule would {}", describe_what_if(outcome));
  }
  fault.elsewhere = other_runtimes();
  return fault;
}

Fault KernelFaults::returns_wrong_values() const {
  return about_call(FindingKind::silently_wrong,
                    fmt::format("{} returns wrong values from {}, with no error", runtime_name(loaded.target),
                                instruction_name(loaded.method, instruction)));
}

Fault KernelFaults::misaddresses(const Misaddressing& real) const {
  Fault fault = returns_wrong_values();
  fault.broken = Broken::layout;
  std::size_t index = 0;
  real.call.for_each_tensor([&](const Tensor& view, std::size_t, int) {
    if (real.is_changed[index]) {
      const bool is_flat = view.is_contiguous() && view.sizes == fault.operands[index].sizes;
      const std::string how = is_flat ? "as if contiguous" : "with strides " + format_order(view.strides);
      const char* verb = binding.tensors[index].is_written ? "written" : "read";
      fault.operands[index] = at_fault(fault.operands[index], fmt::format("{} {}", verb, how));
    }
    ++index;
  });
  fault.rule = fmt::format("the {} {}", callee().is_delegate ? "backend" : "kernel", real.assumption->text);
  fault.elsewhere = other_runtimes();
  return fault;
}

Fault KernelFaults::follows_quirk(const Quirk& quirk) const {
  Fault fault = returns_wrong_values();
  fault.rule = fmt::format("the {} {}", callee().is_delegate ? "backend" : "kernel", quirk.text);
  if (&quirk == &resizes_wrongly) fault.broken = Broken::layout;
  fault.elsewhere = other_runtimes([&](const Contract& contract) {
    const Outcome outcome = predict(*callee().kernel, contract, binding.call, loaded.target.rule, prober);
    const bool has_quirk = std::ranges::contains(contract.quirks, quirk.name, &Quirk::name);
    return outcome == Outcome::works && has_quirk ? Outcome::wrong : outcome;
  });
  return fault;
}

Fault KernelFaults::overwrites_operand(std::size_t out, std::size_t operand) const {
  Fault fault =
      about_call(FindingKind::memory_overlap,
                 fmt::format("{}, overwrites its own operand {} while it reads it",
                             instruction_name(loaded.method, instruction), binding.name_of(binding.tensors[operand])));
  fault.operands[operand] = at_fault(fault.operands[operand], "is still needed");
  fault.operands[out] = at_fault(fault.operands[out], "takes its bytes");
  fault.rule = "live tensors do not share bytes; what the real kernel makes of this depends on the order of its loops";
  return fault;
}

std::optional<OtherRuntimes> KernelFaults::other_runtimes() const {
  return other_runtimes([&](const Contract& contract) {
    return predict(*callee().kernel, contract, binding.call, loaded.target.rule, prober);
  });
}

std::optional<OtherRuntimes> KernelFaults::other_runtimes(
    const std::function<Outcome(const Contract&)>& outcome_of) const {
  if (callee().is_delegate) return {};  // It is no operator, and so is registered in no release.
  std::vector<std::pair<Contract, Outcome>> known;
  const auto outcome_on = [&](const Target& target) {
    if (!is_registered(callee().name, target)) return Outcome::refused;
    const Contract contract = contract_of(*callee().kernel, target);
    const auto found = std::ranges::find(known, contract, &std::pair<Contract, Outcome>::first);
    return found != known.end() ? found->second : known.emplace_back(contract, outcome_of(contract)).second;
  };

  const Target& target = loaded.target;
  const Outcome own = outcome_on(target);
  OtherRuntimes others;
  for (std::size_t i = 0; i < known_releases().size(); ++i) {
    const Outcome outcome = outcome_on({known_releases()[i], target.kernels});
    if (outcome != own) others.releases[outcome].push_back(i);
  }
  const bool is_wheel = target.kernels == KernelLibrary::wheel;
  const Outcome other = outcome_on({target.release, is_wheel ? KernelLibrary::portable : KernelLibrary::wheel});
  if (other != own) others.other_library = other;
  return others;
}

}  // namespace dimscope
