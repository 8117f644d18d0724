#pragma once

#include <functional>
#include <stop_token>

namespace dimscope {

/// Runs work whose result may cease to be wanted. Once `stop` is requested, the work is unwound from its next
/// `check_time`, even in the middle of a kernel, so whatever it was changing must be thrown away.
void run_until_cancelled(const std::stop_token& stop, const std::function<void()>& work);

/// Unwinds this thread's work if that has been cancelled.
void check_cancelled();

}  // namespace dimscope
