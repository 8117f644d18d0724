#pragma once

#include <string>

#include "views/reports/report.hpp"

namespace dimscope {

/// What --json prints. Its keys are a promise to users: add to them, never rename one. docs/commands.md lists them.
std::string report_json(const Report& report);

}  // namespace dimscope
