#include "app/window/control/worker.hpp"

#include <exception>
#include <new>
#include <utility>

namespace dimscope {

Worker::Worker(std::function<void()> wake, std::function<void(const std::string&)> on_error)
    : wake_(std::move(wake)),
      on_error_(std::move(on_error)),
      thread_([this](const std::stop_token& shutdown) { serve(shutdown); }) {}

Worker::~Worker() { cancel(); }

void Worker::replace(std::string label, Job job) {
  cancel();
  append(std::move(label), std::move(job));
}

void Worker::append(std::string label, Job job) {
  const std::scoped_lock lock(mutex_);
  requests_.push_back({std::move(label), std::move(job)});
  changed_.notify_all();
}

void Worker::interrupt() {
  const std::scoped_lock lock(mutex_);
  requests_.clear();
  stop_.request_stop();
}

void Worker::cancel() {
  const std::scoped_lock lock(mutex_);
  requests_.clear();
  results_.clear();
  running_wanted_job_ = false;
  stop_.request_stop();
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
  changed_.wait(lock, [&] { return requests_.empty() && !running_wanted_job_; });
}

std::optional<Activity> Worker::activity() const {
  const std::scoped_lock lock(mutex_);
  if (running_wanted_job_ || !results_.empty()) return Activity{label_, share_};
  if (!requests_.empty()) return Activity{requests_.front().label};
  return std::nullopt;
}

void Worker::serve(const std::stop_token& shutdown) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, shutdown, [&] { return !requests_.empty(); })) {
    Request request = std::move(requests_.front());
    requests_.pop_front();
    running_wanted_job_ = true;
    label_ = std::move(request.label);
    share_ = -1;
    stop_ = {};
    const std::stop_token stop = stop_.get_token();

    lock.unlock();
    Apply result = attempt(std::exchange(request.job, nullptr), stop);
    lock.lock();

    if (std::exchange(running_wanted_job_, false)) results_.push_back(std::move(result));
    changed_.notify_all();
    if (wake_) wake_();
  }
}

Worker::Apply Worker::attempt(const Job& job, const std::stop_token& stop) {
  try {
    return job({stop, share_});
  } catch (const std::bad_alloc&) {
    return [this] { on_error_("out of memory"); };
  } catch (const std::exception& error) {
    return [this, message = std::string(error.what())] { on_error_(message); };
  }
}

}  // namespace dimscope
