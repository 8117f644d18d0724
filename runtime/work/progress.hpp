#pragma once

#include <functional>

// One instruction can be a whole model, when it is a delegate's.

namespace dimscope {

/// Hears this thread's calls of `report_progress` for as long as it lives.
class ProgressListener {
 public:
  explicit ProgressListener(std::function<void(double share)> listen);
  ProgressListener(const ProgressListener&) = delete;
  ProgressListener& operator=(const ProgressListener&) = delete;
  ~ProgressListener();

 private:
  friend void report_progress(double share);

  std::function<void(double)> listen_;
  const ProgressListener* outer_;
};

/// Says how much of the present instruction is done, from 0 to 1.
void report_progress(double share);

}  // namespace dimscope
