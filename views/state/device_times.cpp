#include "views/state/device_times.hpp"

#include <algorithm>

#include "model/base/error.hpp"
#include "passes/accuracy/device.hpp"

namespace dimscope {

double seconds_of(const DeviceCall& call) { return static_cast<double>(call.ticks) * 1e-9; }

std::vector<double> seconds_on_device(const Method& method, const EtDump& dump) {
  std::vector<double> seconds(method.instructions.size());
  for (const DeviceRun& run : dump.runs) {
    for (const DeviceCall& call : run.calls) {
      expect_same_program(method, call);
      seconds.at(call.instruction) += seconds_of(call) / static_cast<double>(dump.runs.size());
    }
  }
  if (std::ranges::all_of(seconds, [](double taken) { return taken == 0; })) fail("it has no timings");
  return seconds;
}

}  // namespace dimscope
