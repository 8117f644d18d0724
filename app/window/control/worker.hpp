#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "views/state/activity.hpp"

namespace dimscope {

/// Runs slow jobs one after another, off the window's thread. A job sees only what it captured, and hands back a
/// function that applies its result on the window's thread, so nothing that a frame reads is ever locked.
///
/// A cancelled job may take a while to notice. The next does not wait for it, so the two must share nothing unguarded.
class Worker {
 public:
  struct Progress {
    std::stop_token stop;
    std::atomic<float>& share;  ///< From 0 to 1; negative while unknown.

    /// As a ProgressCallback.
    bool operator()(double done, std::string_view /*activity*/) const {
      share = static_cast<float>(done);
      return !stop.stop_requested();
    }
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
  /// Stops the running job, even within a kernel, and drops it and all others with their results.
  void cancel();

  /// Applies the results that are ready. Returns whether there were any.
  bool poll();
  /// Blocks until every job that is still wanted has a result.
  void wait();
  /// Absent once every result is applied.
  [[nodiscard]] std::optional<Activity> activity() const;

 private:
  struct Task {
    std::string label;
    Job job;
    std::stop_source stop;          ///< Asks the job to come to rest.
    std::stop_source cancellation;  ///< Unwinds it wherever it is.
    std::atomic<float> share = -1;
  };
  using TaskPtr = std::shared_ptr<Task>;

  void serve(const std::stop_token& shutdown);
  /// Blocks until a task may start. Null once the worker shuts down.
  TaskPtr take_next(const std::stop_token& shutdown);
  Apply attempt(Task& task);
  void hand_in(const TaskPtr& task, Apply result);

  std::function<void()> wake_;
  std::function<void(const std::string&)> on_error_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<TaskPtr> waiting_;
  TaskPtr running_;  ///< The one whose result is still wanted.
  std::deque<Apply> results_;
  Activity last_finished_;
  std::size_t busy_threads_ = 0;
  std::vector<std::jthread> threads_;  ///< Last, so that they end before the rest.
};

}  // namespace dimscope
