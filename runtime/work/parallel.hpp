#pragma once

#include <cstdint>
#include <functional>

namespace dimscope {

/// About as many simple element operations as make it worth waking another core.
inline constexpr std::int64_t parallel_grain = 32'768;

/// Calls `work(begin, end)` on all cores, for ranges that cover [0, count). A core gets at least `grain` items.
/// Rethrows the first exception. Runs on the calling thread alone if nested, or if another thread has the cores.
void parallel_for(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& work);

/// The grain for items that cost about `operations` each.
inline std::int64_t grain_for(std::int64_t operations) {
  return 1 + parallel_grain / (operations > 0 ? operations : 1);
}

/// The cores that this process may use.
int thread_count();

}  // namespace dimscope
