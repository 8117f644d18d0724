#pragma once

#include <filesystem>
#include <vector>

#include "model/trace/etdump.hpp"
#include "views/facts/subject.hpp"

namespace dimscope {

/// An ETDump does not name its clock. This takes a tick for a nanosecond, as it is on all but microcontrollers.
double seconds_of(const DeviceCall& call);

/// Fails, naming the file, if it is no ETDump, is of another program, or has no timings.
void add_device_times(Subject& subject, const std::filesystem::path& etdump);

/// Slowest first. A module's time includes its children's. Empty unless a trace names the modules.
std::vector<Timing> time_by_module(const Subject& subject);
std::vector<Timing> time_by_operator(const Subject& subject);

}  // namespace dimscope
