#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "runtime/contract/predict.hpp"

// Whether a layout fault does harm, which depends on the sizes: a transpose of two dims of size 1 moves nothing.

namespace dimscope {

/// Says of a contiguous tensor that its values are right but misplaced: it is a view of a base of this layout.
struct Misplacement {
  Dims sizes;
  DimOrder order;

  bool operator==(const Misplacement&) const = default;
};

/// Runs a kernel both ways on made-up values. Large operands are tried in miniature, with sizes that are equal, larger,
/// even or 1 just where the true ones are.
class Prober {
 public:
  /// Absent if we cannot tell: the call has no miniature, or the kernel takes none of our values.
  std::optional<bool> does_harm(const Kernel& kernel, const Contract& contract, const Call& call,
                                const Assumption& broken);

  /// Whether the kernel gives the same results though its first operand is misplaced, as a sum of all elements does.
  bool absorbs(const Kernel& kernel, const Call& call, const Misplacement& misplacement);

 private:
  /// The call as the real kernel sees it, on the same out storage.
  using Distortion = std::function<Call(const Call&)>;

  [[nodiscard]] bool can_try_whole(const Call& call) const;
  bool can_afford(const Kernel& kernel, const Call& trial);
  std::optional<bool> changes_results(const Kernel& kernel, const Call& call, const Distortion& distort);

  // Both keep a check of a long, faulty program quick.
  std::int64_t elements_made_up_ = 0;
  double operations_spent_ = 0;
};

enum class Outcome : std::uint8_t { works, wrong, refused, unknown };

/// From the call's metadata alone.
Outcome predict(const Kernel& kernel, const Contract& contract, const Call& call, LayoutRule rule, Prober& prober);

}  // namespace dimscope
