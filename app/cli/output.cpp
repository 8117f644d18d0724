#include "app/cli/output.hpp"

#include <algorithm>
#include <cstdio>
#include <set>

#include "app/cli/given_inputs.hpp"
#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/side_files.hpp"
#include "model/formats/trace_format.hpp"
#include "passes/repair/repair.hpp"

namespace dimscope {

namespace {

std::vector<std::filesystem::path> sources_of(const Options& options) {
  std::vector<std::filesystem::path> sources = options.calls;
  for (const std::string& input : options.inputs) sources.push_back(input_file(input));
  sources.insert(sources.end(), {options.etdump, debug_buffer_path(options), options.data.value_or("")});
  return sources;
}

std::vector<std::filesystem::path> destinations_of(const Options& options) {
  std::vector<std::filesystem::path> destinations{options.report, options.outputs, options.trace, options.emit,
                                                  options.screenshot};
  if (!options.trace.empty()) destinations.push_back(trace_format::data_path(options.trace));
  if (options.command == Subcommand::reduce) destinations.push_back(inputs_path(options.emit));
  std::erase(destinations, "");
  return destinations;
}

}  // namespace

std::filesystem::path debug_buffer_path(const Options& options) {
  if (!options.debug_buffer.empty() || options.etdump.empty()) return options.debug_buffer;
  return std::filesystem::path(options.etdump).replace_extension(".bin");
}

void check_destinations(const Options& options) {
  if (!options.report.empty()) report_format_for(options.report);
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& destination : destinations_of(options)) {
    protect_models(destination, options.files);
    protect_files(destination, sources_of(options));
    std::error_code unreadable;
    const bool is_new = seen.insert(weakly_canonical(absolute(destination), unreadable)).second;
    if (!is_new && !unreadable && !is_other(destination)) fail("{}: two outputs have this name", destination.string());
  }
}

void deliver(const Options& options, const std::function<std::string(ReportFormat)>& render) {
  if (lost_page_count() > 0) {
    fail("{}: it, or a file that it needs, was cut short while we read it; try again", options.files.at(0).string());
  }
  if (!options.report.empty()) write_file_atomically(options.report, render(report_format_for(options.report)));
  fmt::print("{}", render(options.json ? ReportFormat::json : ReportFormat::text));
  if (std::fflush(stdout) != 0) fail("cannot write to standard output");
}

ExitStatus deliver(const Options& options, const Report& report) {
  deliver(options, [&](ReportFormat format) { return render_report(report, format); });
  if (report.diagnosis.has_error()) return ExitStatus::found;
  const auto is_allowed = [&](const Finding* unchecked) { return options.allows(*unchecked); };
  return std::ranges::all_of(report.diagnosis.unchecked(), is_allowed) ? ExitStatus::ok : ExitStatus::unknown;
}

}  // namespace dimscope
