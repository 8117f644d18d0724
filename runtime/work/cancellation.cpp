#include "runtime/work/cancellation.hpp"

#include <utility>

namespace dimscope {
namespace {

/// Not a std::exception, which the analysis would catch and report as a fault.
struct Cancelled {};

thread_local const std::stop_token* current_stop = nullptr;

}  // namespace

void run_until_cancelled(const std::stop_token& stop, const std::function<void()>& work) {
  const std::stop_token* const outer = std::exchange(current_stop, &stop);
  try {
    work();
    current_stop = outer;
  } catch (const Cancelled&) {
    current_stop = outer;
  } catch (...) {
    current_stop = outer;
    throw;
  }
}

void check_cancelled() {
  if (current_stop != nullptr && current_stop->stop_requested()) throw Cancelled{};
}

}  // namespace dimscope
