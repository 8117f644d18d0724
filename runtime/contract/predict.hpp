#pragma once

#include <optional>
#include <vector>

#include "runtime/contract/kernel.hpp"

// What a real kernel does with one call, from its contract and the call's metadata.

namespace dimscope {

/// The clauses of a kernel's contract that hold of one runtime.
struct Contract {
  std::vector<const Guard*> guards;
  std::vector<const Assumption*> assumptions;
  std::vector<const Quirk*> quirks;

  bool operator==(const Contract&) const = default;
};

Contract contract_of(const Kernel& kernel, const Target& target);

struct GuardFailure {
  const Guard* guard = nullptr;
  Refusal refusal;
  bool is_explained = false;  ///< The guard gave a more exact reason than its rule.
};

/// With `only_layouts`, skips guards that may read arguments other than dim orders.
std::optional<GuardFailure> first_failed_guard(const Contract& contract, const Call& call, LayoutRule rule,
                                               bool only_layouts = false);

/// A call as the real kernel sees it, where that is not what the labels say.
struct Misaddressing {
  const Assumption* assumption = nullptr;  ///< The first that is broken.
  Call call;
  std::vector<bool> is_changed;  ///< One for each tensor, in the order of Call::for_each_tensor.
};

/// Views the operands' bytes, if they have any, as the real kernel would. Throws `out_of_bounds` if a view leaves them.
std::optional<Misaddressing> misaddress(const Contract& contract, const Call& call);

/// The quirk that makes this call wrong whatever its values, if there is one.
const Quirk* certain_quirk(const Contract& contract, const Call& call);

}  // namespace dimscope
