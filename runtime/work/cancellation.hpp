#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

namespace dimscope {

/// Runs work whose result may cease to be wanted. Once `stop` is requested, the work is unwound from its next
/// `check_cancelled`, even in the middle of a kernel, so whatever it was changing must be thrown away.
void run_until_cancelled(const std::stop_token& stop, const std::function<void()>& work);

/// Unwinds this thread's work if that has been cancelled.
void check_cancelled();

/// Says that about this many simple operations are being done, and now and then calls `check_cancelled`. Cheap enough
/// for any loop but the innermost. `parallel_for` and a tensor's views call it themselves.
inline void spend(std::int64_t operations) {
  constexpr std::int64_t between_checks = 100'000;
  static thread_local constinit std::int64_t since_check = 0;
  since_check += operations;
  if (since_check < between_checks) return;
  since_check = 0;
  check_cancelled();
}

}  // namespace dimscope
