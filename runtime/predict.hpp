#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/kernel.hpp"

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

/// Says of a contiguous tensor that its values are right but misplaced: it is a view of a base of this layout.
struct Misplacement {
  Dims sizes;
  DimOrder order;

  bool operator==(const Misplacement&) const = default;
};

/// Tells whether a broken assumption does harm, by running the kernel both ways on made-up values.
class Prober {
 public:
  /// `if_untried` is the answer where the operands are too large to try, or the kernel takes none of our values.
  bool does_harm(const Kernel& kernel, const Contract& contract, const Call& call, const Assumption& broken,
                 bool if_untried = true);

  /// Whether the kernel gives the same results though its first operand is misplaced, as a sum of all elements does.
  bool absorbs(const Kernel& kernel, const Call& call, const Misplacement& misplacement);

 private:
  /// The call as the real kernel sees it, on the same out storage. Absent if it sees what it should.
  using Distortion = std::function<std::optional<Call>(const Call&)>;

  /// Absent if we could not try.
  std::optional<bool> changes_results(const Kernel& kernel, const Call& call, const Distortion& distort);

  /// Elements that we may still make up. Keeps a check of a long, faulty program quick.
  std::int64_t budget_ = 64 << 20;
};

enum class Outcome : std::uint8_t { works, wrong, refused, unknown };

/// From the call's metadata alone.
Outcome predict(const Kernel& kernel, const Contract& contract, const Call& call, LayoutRule rule, Prober& prober);

}  // namespace dimscope
