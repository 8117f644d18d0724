#pragma once

#include <vector>

#include "model/program/program.hpp"
#include "model/trace/etdump.hpp"

namespace dimscope {

/// An ETDump does not name its clock. This takes a tick for a nanosecond, as it is on all but microcontrollers.
double seconds_of(const DeviceCall& call);

/// The time that each instruction took in an average run. Fails if the dump is of another program, or has no timings.
std::vector<double> seconds_on_device(const Method& method, const EtDump& dump);

}  // namespace dimscope
