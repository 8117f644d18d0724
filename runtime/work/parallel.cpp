#include "runtime/work/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "model/base/platform.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

using Work = std::function<void(std::int64_t, std::int64_t)>;

/// Kernels follow each other within microseconds, and waking a sleeping thread takes longer than that.
constexpr auto spin_time = std::chrono::microseconds(200);
constexpr std::int64_t chunks_per_thread = 4;
constexpr std::int64_t grains_per_slice = 4;

/// In slices, between which it can be cancelled.
void work_through(const Work& work, std::int64_t begin, std::int64_t end, std::int64_t grain) {
  while (begin < end) {
    const std::int64_t count = std::min(end - begin, grain * grains_per_slice);
    spend(1 + count * parallel_grain / grain);
    work(begin, begin + count);
    begin += count;
  }
}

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
  std::int64_t grain = 1;
  int chunks = 0;
  std::atomic<int> claimed = 0;
  std::atomic<int> finished = 0;
  std::atomic_flag failed;
  std::exception_ptr error;

  [[nodiscard]] std::int64_t start_of(int chunk) const { return count * chunk / chunks; }

  void help() {
    for (int chunk = claimed++; chunk < chunks; chunk = claimed++) {
      try {
        if (!failed.test()) work_through(*work, start_of(chunk), start_of(chunk + 1), grain);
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
    try {
      for (int i = 1; i < thread_count(); ++i) workers_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {
      return;  // A limit on threads or on memory: those that did start share the work.
    }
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

}  // namespace

int thread_count() {
  static const int count = usable_cores();
  return count;
}

void parallel_for(std::int64_t count, std::int64_t grain, const Work& work) {
  if (count <= 0) return;
  grain = std::max<std::int64_t>(grain, 1);
  const std::int64_t chunks = std::min(count / grain, thread_count() * chunks_per_thread);
  if (chunks < 2 || thread_count() == 1) return work_through(work, 0, count, grain);

  static Pool pool;
  const auto job = std::make_shared<Job>(&work, count, grain, static_cast<int>(chunks));
  if (!pool.try_run(job)) return work_through(work, 0, count, grain);
  // Taken out of the job, which a worker may be the last to let go of.
  if (job->error) std::rethrow_exception(std::exchange(job->error, nullptr));
}

}  // namespace dimscope
