#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "views/state/activity.hpp"

namespace dimscope {

/// One thread for slow work. A job sees only what it captured, and hands back a function that applies its result on
/// the window's thread, so nothing that a frame reads is ever locked.
class Worker {
 public:
  struct Progress {
    std::stop_token stop;
    std::atomic<float>& share;  ///< From 0 to 1; negative while unknown.
  };
  using Apply = std::function<void()>;
  using Job = std::function<Apply(const Progress&)>;

  /// `wake` is called on the worker's thread when a result is ready; `on_error` by `poll`, for a job that threw.
  Worker(std::function<void()> wake, std::function<void(const std::string&)> on_error);
  ~Worker();

  /// Cancels every earlier job.
  void replace(std::string label, Job job);
  /// Runs after every earlier job.
  void append(std::string label, Job job);
  /// Asks the running job to stop and keeps what it returns, but drops the jobs that wait.
  void interrupt();
  /// Asks the running job to stop, and drops it and all others with their results.
  void cancel();

  /// Applies the results that are ready. Returns whether there were any.
  bool poll();
  /// Blocks until every job that is still wanted has a result.
  void wait();
  /// Absent once every result is applied.
  [[nodiscard]] std::optional<Activity> activity() const;

 private:
  struct Request {
    std::string label;
    Job job;
  };

  void serve(const std::stop_token& shutdown);
  Apply attempt(const Job& job, const std::stop_token& stop);

  std::function<void()> wake_;
  std::function<void(const std::string&)> on_error_;
  std::atomic<float> share_ = -1;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Request> requests_;
  std::deque<Apply> results_;
  bool running_wanted_job_ = false;
  std::string label_;
  std::stop_source stop_;
  std::jthread thread_;  ///< Last, so that it ends before the rest.
};

}  // namespace dimscope
