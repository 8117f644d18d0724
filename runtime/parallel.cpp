#include "runtime/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace dimscope {
namespace {

using Work = std::function<void(std::int64_t, std::int64_t)>;

/// Kernels follow each other within microseconds, and waking a sleeping thread takes longer than that.
constexpr auto spin_time = std::chrono::microseconds(200);
constexpr std::int64_t chunks_per_thread = 4;

template <class T>
void wait_while_equal(const std::atomic<T>& value, T old) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  while (value.load() == old && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  value.wait(old);
}

/// One parallel_for. A worker that arrives late finds no chunk left, and never touches `work`.
struct Job {
  const Work* work = nullptr;
  std::int64_t count = 0;
  int chunks = 0;
  std::atomic<int> claimed = 0;
  std::atomic<int> finished = 0;
  std::atomic_flag failed;
  std::exception_ptr error;

  void help() {
    for (int chunk = claimed++; chunk < chunks; chunk = claimed++) {
      try {
        (*work)(count* chunk / chunks, count * (chunk + 1) / chunks);
      } catch (...) {
        if (!failed.test_and_set()) error = std::current_exception();
      }
      if (++finished == chunks) finished.notify_all();
    }
  }
};

class Pool {
 public:
  Pool() {
    for (int i = 1; i < thread_count(); ++i) workers_.emplace_back([this] { serve(); });
  }

  ~Pool() {
    stopping_ = true;
    publish(nullptr);
  }

  /// False if the pool is busy.
  bool try_run(const std::shared_ptr<Job>& job) {
    if (busy_.test_and_set()) return false;
    publish(job);
    job->help();
    for (int done = job->finished; done < job->chunks; done = job->finished) wait_while_equal(job->finished, done);
    busy_.clear();
    return true;
  }

 private:
  void publish(std::shared_ptr<Job> job) {
    const std::scoped_lock lock(mutex_);
    job_ = std::move(job);
    ++generation_;
    generation_.notify_all();
  }

  void serve() {
    for (unsigned seen = 0; !stopping_;) {
      wait_while_equal(generation_, seen);
      std::unique_lock lock(mutex_);
      const std::shared_ptr<Job> job = job_;
      seen = generation_;
      lock.unlock();
      if (job) job->help();
    }
  }

  std::mutex mutex_;
  std::shared_ptr<Job> job_;
  std::atomic<unsigned> generation_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic_flag busy_;
  std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

int count_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return std::max(1, CPU_COUNT(&allowed));
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

int thread_count() {
  static const int count = count_cores();
  return count;
}

void parallel_for(std::int64_t count, std::int64_t grain, const Work& work) {
  if (count <= 0) return;
  const std::int64_t chunks = std::min(count / std::max<std::int64_t>(grain, 1), thread_count() * chunks_per_thread);
  if (chunks < 2 || thread_count() == 1) return work(0, count);

  static Pool pool;
  const auto job = std::make_shared<Job>();
  job->work = &work;
  job->count = count;
  job->chunks = static_cast<int>(chunks);
  if (!pool.try_run(job)) return work(0, count);
  if (job->error) std::rethrow_exception(job->error);
}

}  // namespace dimscope
