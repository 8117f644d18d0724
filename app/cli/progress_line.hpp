#pragma once

#include <chrono>
#include <string_view>

namespace dimscope {

/// Shows on a terminal how far work has come, once it has taken a while. A log gets nothing.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// As a ProgressCallback, which never cancels.
  bool operator()(double done, std::string_view activity);
  void clear();

 private:
  bool has_terminal_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace dimscope
