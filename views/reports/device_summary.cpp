#include "views/reports/device_summary.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"

namespace dimscope {
namespace {

constexpr std::size_t most_rows = 20;

struct InstructionTime {
  std::int32_t instruction = 0;
  std::string name;
  std::size_t calls = 0;
  double ticks = 0;
  std::map<std::string, double> kernels;  ///< The ticks of each that a delegate timed.
};

/// Over all runs, in the order of the instructions.
std::vector<InstructionTime> instruction_times(const EtDump& dump) {
  std::map<std::int32_t, InstructionTime> times;
  for (const DeviceRun& run : dump.runs) {
    for (const DeviceCall& call : run.calls) {
      InstructionTime& time = times.try_emplace(call.instruction, call.instruction, call.name).first->second;
      ++time.calls;
      time.ticks += static_cast<double>(call.ticks);
      for (const DeviceKernel& kernel : call.kernels) time.kernels[kernel.name] += static_cast<double>(kernel.ticks);
    }
  }
  return std::ranges::to<std::vector>(std::views::values(times));
}

std::size_t logged_values(const EtDump& dump) {
  std::size_t count = 0;
  for (const DeviceRun& run : dump.runs) {
    count += run.outputs.size();
    for (const DeviceCall& call : run.calls) count += call.values.size();
  }
  return count;
}

}  // namespace

Json device_json(const EtDump& dump) {
  Json json = {{"load_ticks", dump.load_ticks},
               {"run_ticks", Json::array()},
               {"values", logged_values(dump)},
               {"instructions", Json::array()}};
  for (const DeviceRun& run : dump.runs) json["run_ticks"].push_back(run.ticks);
  for (const InstructionTime& time : instruction_times(dump)) {
    json["instructions"].push_back({{"instruction", time.instruction},
                                    {"name", time.name},
                                    {"calls", time.calls},
                                    {"ticks", time.ticks},
                                    {"kernels", time.kernels}});
  }
  return json;
}

std::string device_text(const EtDump& dump) {
  std::vector<InstructionTime> times = instruction_times(dump);
  std::ranges::stable_sort(times, std::greater(), &InstructionTime::ticks);
  double total = 0;
  for (const InstructionTime& time : times) total += time.ticks;

  std::string text = fmt::format("{} of {}, with {} logged\n", counted(dump.runs.size(), "run"),
                                 counted(times.size(), "instruction"), counted(logged_values(dump), "value"));
  if (total == 0) return text;
  text += fmt::format("  {:>11} {:>7} {:>14} {:>7}\n", "instruction", "calls", "ticks a call", "share");
  for (const InstructionTime& time : std::views::take(times, most_rows)) {
    text += fmt::format("  {:>11} {:>7} {:>14.0f} {:>6.1f}%  {}\n", time.instruction, time.calls,
                        time.ticks / static_cast<double>(time.calls), 100 * time.ticks / total, printable(time.name));
    auto kernels = std::ranges::to<std::vector<std::pair<std::string, double>>>(time.kernels);
    std::ranges::stable_sort(kernels, std::greater(), [](const auto& kernel) { return kernel.second; });
    for (const auto& [name, ticks] : std::views::take(kernels, most_rows)) {
      text += fmt::format("  {:>34.0f} {:>6.1f}%    {}\n", ticks / static_cast<double>(time.calls), 100 * ticks / total,
                          printable(name));
    }
  }
  if (times.size() > most_rows) {
    text += fmt::format("  and {} quicker ones; --json lists all\n", times.size() - most_rows);
  }
  return text + "A tick is a nanosecond, unless the device has a clock of its own.\n";
}

}  // namespace dimscope
