#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "model/error.hpp"
#include "model/program.hpp"

// A few bytes of a program can ask for hours of work or terabytes of tensors. No real model does so: what it costs goes
// with the size of its weights and inputs. So each run and each check gets time and memory in proportion to those.

namespace dimscope {

class OverBudget : public Error {
 public:
  using Error::Error;
};

/// Copies share the memory in use, and each has its own time.
class Budget {
 public:
  using Seconds = std::chrono::duration<double>;

  Budget(Seconds time, std::uint64_t bytes) : time_(time), time_left_(time), most_bytes_(bytes) {}
  /// For a program and inputs that hold this many bytes, times the environment's DIMSCOPE_LIMIT_FACTOR.
  static Budget for_size(std::uint64_t bytes);

  /// Takes the other's limits and starts the time afresh. Memory that is in use still counts.
  void renew(const Budget& other);
  void add_memory(std::uint64_t bytes) { most_bytes_ += bytes; }

  /// Charges `work` to this budget: it is stopped with OverBudget at a `spend` or a MemoryClaim that is too much.
  void apply(const std::function<void()>& work);

  /// The budget that this thread is working under, if any.
  static const Budget* current();
  /// For a thread that helps with what `apply` is running on another.
  static void share(const Budget* budget, const std::function<void()>& work);

 private:
  friend class MemoryClaim;
  friend void check_time();

  Seconds time_;
  Seconds time_left_;
  std::chrono::steady_clock::time_point applied_at_;
  std::uint64_t most_bytes_;
  std::shared_ptr<std::atomic<std::uint64_t>> bytes_in_use_ = std::make_shared<std::atomic<std::uint64_t>>(0);
};

/// Counts bytes as in use for as long as it lives: against the current budget, and against half of the machine's
/// memory. A tensor's storage has one. So must anything else whose size the program chooses.
class MemoryClaim {
 public:
  explicit MemoryClaim(std::uint64_t bytes);
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;
  ~MemoryClaim();

 private:
  std::uint64_t bytes_;
  std::shared_ptr<std::atomic<std::uint64_t>> account_;
};

/// Fails as a MemoryClaim would. Enough for a table that is soon dropped.
inline void require_memory(std::uint64_t bytes) { const MemoryClaim claim(bytes); }

/// Throws OverBudget if the current budget has no time left.
void check_time();

/// Says that about this many simple operations are being done, and now and then checks the time. Cheap enough for any
/// loop but the innermost. `parallel_for` and a tensor's views call it themselves.
inline void spend(std::int64_t operations) {
  constexpr std::int64_t between_checks = 100'000;
  static thread_local constinit std::int64_t unchecked = 0;
  unchecked += operations;
  if (unchecked < between_checks) return;
  unchecked = 0;
  check_time();
}

/// About how many bytes of its files a method stands on. Bytes that several tensors share count once.
std::uint64_t size_of(const Program& program, const Method& method);

}  // namespace dimscope
