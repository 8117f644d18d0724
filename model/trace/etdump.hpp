#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/tensor/array.hpp"
#include "model/trace/trace.hpp"

namespace dimscope {

/// A value that the runtime logged.
struct DeviceValue {
  std::optional<TensorVal> layout;  ///< Absent for anything but a tensor.
  std::optional<Array> array;       ///< Absent for a tensor without the debug buffer. A number has rank 0.
};

/// A piece of a delegate's work, which the delegate timed itself.
struct DeviceKernel {
  std::string name;
  std::uint64_t ticks = 0;
};

/// One execution of one instruction. An instruction in a loop has several.
struct DeviceCall {
  std::int32_t instruction = 0;
  std::string name;  ///< The kernel without its namespace, such as "add.out", else the kind of instruction.
  /// In the device's own clock, whose unit the file does not give: nanoseconds on Linux, Android, macOS and iOS.
  std::uint64_t ticks = 0;
  std::vector<DeviceValue> values;  ///< A kernel's results, or all of a delegate's arguments.
  bool is_delegate = false;
  std::vector<DeviceKernel> kernels;
};

/// One call of a method.
struct DeviceRun {
  std::uint64_t ticks = 0;
  std::vector<DeviceCall> calls;
  std::vector<DeviceValue> outputs;
};

/// What the real runtime recorded of its own work.
struct EtDump {
  std::uint64_t load_ticks = 0;
  std::vector<DeviceRun> runs;
};

/// The first run as a graph, with a node for each call, so that every view can show it. The file has no edges.
Trace as_trace(const EtDump& dump);

}  // namespace dimscope
