#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "model/trace/etdump.hpp"

// What `info` says of an ETDump: where the time went on the device.

namespace dimscope {

nlohmann::json device_json(const EtDump& dump);
std::string device_text(const EtDump& dump);

}  // namespace dimscope
