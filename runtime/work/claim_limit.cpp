#include "runtime/work/claim_limit.hpp"

#include <limits>
#include <utility>

#include "runtime/work/budget.hpp"

namespace dimscope {
namespace {

thread_local double most_bytes = std::numeric_limits<double>::infinity();

}  // namespace

ClaimLimit::ClaimLimit(double bytes) : outer_(std::exchange(most_bytes, bytes)) {}

ClaimLimit::~ClaimLimit() { most_bytes = outer_; }

void ClaimLimit::enforce(std::uint64_t bytes) {
  if (static_cast<double>(bytes) > most_bytes) throw OverBudget("it makes a tensor far larger than any it declares");
}

}  // namespace dimscope
