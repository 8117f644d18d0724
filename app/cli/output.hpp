#pragma once

#include <functional>
#include <string>

#include "app/options/options.hpp"
#include "views/reports/report.hpp"

namespace dimscope {

/// The one that was given, else the one beside the ETDump.
std::filesystem::path debug_buffer_path(const Options& options);

/// Fails, before any work is done, if a file to write is also a file to read, or is a report of no known format.
void check_destinations(const Options& options);

/// Prints the text or, with --json, the JSON, and writes the file that -o asks for.
void deliver(const Options& options, const std::function<std::string(ReportFormat)>& render);

/// The same for a diagnosis. The status is `found` if it holds an error.
ExitStatus deliver(const Options& options, const Report& report);

}  // namespace dimscope
