#pragma once

#include <cstdint>

namespace dimscope {

/// While it lives, a MemoryClaim for more than so many bytes on this thread throws OverBudget. It is for work that was
/// costed by sizes which it only declares, and which can be checked only once it is done.
class ClaimLimit {
 public:
  explicit ClaimLimit(double bytes);
  ClaimLimit(const ClaimLimit&) = delete;
  ClaimLimit& operator=(const ClaimLimit&) = delete;
  ~ClaimLimit();

  static void enforce(std::uint64_t bytes);

 private:
  double outer_;
};

}  // namespace dimscope
