#include "runtime/budget.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "model/platform.hpp"
#include "runtime/cancellation.hpp"

namespace dimscope {
namespace {

using Clock = std::chrono::steady_clock;

/// What each MiB of program and inputs earns, and the least that any gets.
constexpr double bytes_per_share = 1 << 20;
constexpr Budget::Seconds time_per_share{4};
constexpr double memory_per_share = 1 << 30;
constexpr double most_shares = 1e9;
constexpr std::uint64_t bytes_per_instruction = 64;

constexpr const char* factor_variable = "DIMSCOPE_LIMIT_FACTOR";

thread_local const Budget* current_budget = nullptr;
std::atomic<std::uint64_t> bytes_in_process = 0;

class Charging {
 public:
  explicit Charging(const Budget* budget) : outer_(std::exchange(current_budget, budget)) {}
  Charging(const Charging&) = delete;
  Charging& operator=(const Charging&) = delete;
  ~Charging() { current_budget = outer_; }

 private:
  const Budget* outer_;
};

double limit_factor() {
  const char* text = std::getenv(factor_variable);
  if (text == nullptr || *text == '\0') return 1;
  char* end = nullptr;
  const double factor = std::strtod(text, &end);
  if (*end != '\0' || !(factor > 0)) fail("{} is {}, which is not a positive number", factor_variable, text);
  return factor;
}

[[noreturn]] void stop(std::string_view resource, std::string_view limit) {
  throw OverBudget(
      fmt::format("it is over the limit on {} for a program and inputs of this size, which is {}; "
                  "{}=10 in the environment allows ten times as much",
                  resource, limit, factor_variable));
}

std::uint64_t distinct_bytes(std::vector<ByteView> ranges) {
  const auto start_of = [](ByteView range) { return reinterpret_cast<std::uintptr_t>(range.data()); };
  std::ranges::sort(ranges, {}, start_of);
  std::uint64_t total = 0;
  std::uintptr_t counted_to = 0;
  for (const ByteView range : ranges) {
    const std::uintptr_t end = std::max(counted_to, start_of(range) + range.size());
    total += end - std::max(counted_to, start_of(range));
    counted_to = end;
  }
  return total;
}

}  // namespace

Budget Budget::for_size(std::uint64_t bytes) {
  const double earned = std::max(static_cast<double>(bytes) / bytes_per_share, 1.0);
  const double shares = std::min(earned * limit_factor(), most_shares);
  return {time_per_share * shares, static_cast<std::uint64_t>(memory_per_share * shares)};
}

void Budget::renew(const Budget& other) {
  time_ = time_left_ = other.time_;
  most_bytes_ = other.most_bytes_;
}

void Budget::apply(const std::function<void()>& work) {
  const Charging charging(this);
  applied_at_ = Clock::now();
  try {
    check_time();
    work();
  } catch (...) {
    time_left_ -= Clock::now() - applied_at_;
    throw;
  }
  time_left_ -= Clock::now() - applied_at_;
}

const Budget* Budget::current() { return current_budget; }

void Budget::share(const Budget* budget, const std::function<void()>& work) {
  const Charging charging(budget);
  work();
}

MemoryClaim::MemoryClaim(std::uint64_t bytes) : bytes_(bytes) {
  static const std::uint64_t half_of_memory = physical_memory() / 2;
  if (current_budget != nullptr) {
    account_ = current_budget->bytes_in_use_;
    const std::uint64_t most = current_budget->most_bytes_;
    if (most < half_of_memory && *account_ + bytes > most) stop("memory", format_bytes(most));
  }
  if (bytes_in_process + bytes > half_of_memory) {
    throw OverBudget(
        fmt::format("it needs {} beside {} in use, which is over the limit on memory, half of this machine's {}",
                    format_bytes(bytes), format_bytes(bytes_in_process), format_bytes(physical_memory())));
  }
  bytes_in_process += bytes;
  if (account_) *account_ += bytes;
}

MemoryClaim::~MemoryClaim() {
  bytes_in_process -= bytes_;
  if (account_) *account_ -= bytes_;
}

void check_time() {
  check_cancelled();
  if (current_budget == nullptr || Clock::now() - current_budget->applied_at_ <= current_budget->time_left_) return;
  stop("time", fmt::format("{:.3g} s", current_budget->time_.count()));
}

std::uint64_t size_of(const Program& program, const Method& method) {
  std::vector<ByteView> ranges;
  for (const Value& value : method.values) {
    const auto* tensor = std::get_if<TensorValue>(&value);
    if (tensor != nullptr && tensor->data) ranges.push_back(tensor->data->view());
  }
  for (const Delegate& delegate : method.delegates) {
    if (delegate.blob) ranges.push_back(delegate.blob->view());
  }
  for (const auto& [key, bytes] : program.named_data) ranges.push_back(bytes.view());
  if (program.external) {
    for (const auto& [name, entry] : *program.external) ranges.push_back(entry.bytes.view());
  }
  return distinct_bytes(std::move(ranges)) + method.instructions.size() * bytes_per_instruction;
}

}  // namespace dimscope
