#include "app/cli/progress_line.hpp"

#include <cstdio>
#include <utility>

#include "model/base/platform.hpp"
#include "model/base/text.hpp"

namespace dimscope {
namespace {

using namespace std::chrono_literals;

constexpr const char* erase_line = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine()
    : has_terminal_(errors_go_to_terminal()), next_update_(std::chrono::steady_clock::now() + 1s) {}

bool ProgressLine::operator()(double done, std::string_view activity) {
  if (!has_terminal_ || std::chrono::steady_clock::now() < next_update_) return true;
  next_update_ = std::chrono::steady_clock::now() + 200ms;
  is_shown_ = true;
  fmt::print(stderr, "{}{}: {:.0f}%", erase_line, printable(activity), 100 * done);
  return true;
}

void ProgressLine::clear() {
  if (std::exchange(is_shown_, false)) std::fputs(erase_line, stderr);
}

}  // namespace dimscope
