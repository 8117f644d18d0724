#include "app/window/control/worker.hpp"

#include <exception>
#include <new>
#include <utility>

#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

/// Each cancelled job that is still winding down holds a thread, and perhaps a large model.
constexpr std::size_t most_threads = 4;

}  // namespace

Worker::Worker(std::function<void()> wake, std::function<void(const std::string&)> on_error)
    : wake_(std::move(wake)), on_error_(std::move(on_error)) {}

Worker::~Worker() { cancel(); }

void Worker::replace(std::string label, Job job) {
  cancel();
  append(std::move(label), std::move(job));
}

void Worker::append(std::string label, Job job) {
  const std::scoped_lock lock(mutex_);
  if (!running_ && busy_threads_ == threads_.size() && threads_.size() < most_threads) {
    threads_.emplace_back([this](const std::stop_token& shutdown) { serve(shutdown); });
  }
  waiting_.push_back(std::make_shared<Task>(std::move(label), std::move(job)));
  changed_.notify_all();
}

void Worker::interrupt() {
  const std::scoped_lock lock(mutex_);
  waiting_.clear();
  if (running_) running_->stop.request_stop();
}

void Worker::cancel() {
  const std::scoped_lock lock(mutex_);
  waiting_.clear();
  results_.clear();
  if (!running_) return;
  running_->stop.request_stop();
  running_->cancellation.request_stop();
  running_.reset();
}

bool Worker::poll() {
  // One at a time, because applying a result may cancel those behind it.
  for (bool any = false;; any = true) {
    std::unique_lock lock(mutex_);
    if (results_.empty()) return any;
    const Apply apply = std::move(results_.front());
    results_.pop_front();
    lock.unlock();
    if (apply) apply();
  }
}

void Worker::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_.empty() && !running_; });
}

std::optional<Activity> Worker::activity() const {
  const std::scoped_lock lock(mutex_);
  if (running_) return Activity{running_->label, running_->share};
  if (!waiting_.empty()) return Activity{waiting_.front()->label};
  if (!results_.empty()) return last_finished_;
  return std::nullopt;
}

void Worker::serve(const std::stop_token& shutdown) {
  while (const TaskPtr task = take_next(shutdown)) hand_in(task, attempt(*task));
}

Worker::TaskPtr Worker::take_next(const std::stop_token& shutdown) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, shutdown, [&] { return !running_ && !waiting_.empty(); })) return nullptr;
  running_ = std::move(waiting_.front());
  waiting_.pop_front();
  ++busy_threads_;
  return running_;
}

void Worker::hand_in(const TaskPtr& task, Apply result) {
  const std::scoped_lock lock(mutex_);
  --busy_threads_;
  if (task != running_) return;
  running_.reset();
  results_.push_back(std::move(result));
  last_finished_ = {task->label, task->share};
  changed_.notify_all();
  if (wake_) wake_();
}

Worker::Apply Worker::attempt(Task& task) {
  try {
    const Job job = std::exchange(task.job, nullptr);
    Apply result;
    run_until_cancelled(task.cancellation.get_token(), [&] { result = job({task.stop.get_token(), task.share}); });
    return result;
  } catch (const std::bad_alloc&) {
    return [this] { on_error_("out of memory"); };
  } catch (const std::exception& error) {
    return [this, message = std::string(error.what())] { on_error_(message); };
  }
}

}  // namespace dimscope
