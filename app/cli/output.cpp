#include "app/cli/output.hpp"

#include <cstdio>

#include "model/error.hpp"
#include "model/platform.hpp"

namespace dimscope {

void check_destinations(const Options& options) {
  if (!options.report.empty()) report_format_for(options.report);
  std::vector<std::filesystem::path> sources = options.files;
  sources.insert(sources.end(), options.calls.begin(), options.calls.end());
  sources.insert(sources.end(), options.inputs.begin(), options.inputs.end());
  sources.insert(sources.end(), {options.etdump, options.debug_buffer});
  if (options.data) sources.push_back(*options.data);
  for (const auto& destination : {options.report, options.outputs, options.trace, options.emit, options.screenshot}) {
    for (const auto& source : sources) {
      std::error_code absent;
      if (equivalent(destination, source, absent)) fail("{}: will not overwrite an input", destination.string());
    }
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
  return report.diagnosis.has_error() ? ExitStatus::found : ExitStatus::ok;
}

}  // namespace dimscope
