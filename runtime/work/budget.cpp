#include "runtime/work/budget.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <utility>
#include <vector>

#include "model/base/platform.hpp"
#include "runtime/work/claim_limit.hpp"

namespace dimscope {
namespace {

constexpr double mebibyte = 1 << 20;
constexpr std::uint64_t bytes_per_instruction = 64;

constexpr const char* factor_variable = "DIMSCOPE_LIMIT_FACTOR";

std::atomic<std::uint64_t> bytes_in_process = 0;

double limit_factor() {
  const char* text = std::getenv(factor_variable);
  if (text == nullptr || *text == '\0') return 1;
  char* end = nullptr;
  const double factor = std::strtod(text, &end);
  if (*end != '\0' || !(factor > 0)) fail("{} is {}, which is not a positive number", factor_variable, text);
  return factor;
}

/// The rest is for the mapped weights, the graphs and the kernels' own tables.
std::uint64_t memory_for_tensors() {
  static const std::uint64_t bytes = usable_memory() / 4 * 3;
  return bytes;
}

std::string format_amount(double bytes) { return format_bytes(static_cast<std::uint64_t>(std::min(bytes, 1e19))); }

void require_machine_has(double bytes) {
  if (bytes <= static_cast<double>(memory_for_tensors())) return;
  throw OverBudget(
      fmt::format("it needs {} at once, which is over the limit on memory, three quarters of the {} that "
                  "this process may use",
                  format_amount(bytes), format_bytes(usable_memory())));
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

Budget Budget::for_sound_program(std::uint64_t size) {
  const double operations = 2.5e11 + 1e11 * static_cast<double>(size) / mebibyte;
  return {{operations * limit_factor(), std::numeric_limits<double>::infinity()}, "a program of this size"};
}

Budget Budget::for_unsound_program(std::uint64_t size) {
  const double shares = std::max(static_cast<double>(size) / mebibyte, 1.0) * limit_factor();
  return {{1e9 * shares, 512 * mebibyte * shares}, "a program of this size in which `dimscope check` finds a fault"};
}

void Budget::enforce(const Cost& cost) const {
  const auto stop = [&](std::string_view resource, const std::string& needed, const std::string& most) {
    throw OverBudget(
        fmt::format("it needs {}, which is over the limit on {} for {}, {}; {}=10 in the environment "
                    "allows ten times as much",
                    needed, resource, whose_, most, factor_variable));
  };
  require_machine_has(cost.bytes);
  if (cost.bytes > most_.bytes) stop("memory", format_amount(cost.bytes), format_amount(most_.bytes));
  if (cost.operations > most_.operations) {
    stop("work", fmt::format("{:.2g} operations", cost.operations), fmt::format("{:.2g}", most_.operations));
  }
}

MemoryClaim::MemoryClaim(std::uint64_t bytes) : bytes_(bytes) {
  ClaimLimit::enforce(bytes);
  require_machine_has(static_cast<double>(bytes_in_process) + static_cast<double>(bytes));
  bytes_in_process += bytes;
}

MemoryClaim::~MemoryClaim() { bytes_in_process -= bytes_; }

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
