#include "passes/compiler/replay.hpp"

#include "app/cli/output.hpp"
#include "app/cli/subcommands.hpp"
#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/pte.hpp"
#include "model/formats/trace_writer.hpp"
#include "passes/diagnose.hpp"

namespace dimscope {
namespace {

/// Returns the line that tells the user.
std::string write_program(const Document& replayed, const std::filesystem::path& path) {
  if (!replayed.program) return fmt::format("{} was not written, because the replay ended early.", path.string());
  write_file_atomically(path, within(path.string(), [&] { return write_pte(*replayed.program); }));
  return fmt::format("Wrote {}.", path.string());
}

}  // namespace

ExitStatus replay_command(const Options& options) {
  const ReplayOptions asked{.release = options.release,
                            .method = options.method,
                            .from = options.from,
                            .variants = parse_variants(options.variants)};
  const DocumentPtr source = open_document(options.files.at(0), options.open_options());
  const DocumentPtr replayed = within(source->path.string(), [&] { return replay(*source, asked); });

  Report report{.document = replayed, .target = options.target_for(*replayed), .remarks = replayed->trace->remarks};
  if (!options.trace.empty()) {
    write_trace(*replayed->trace, options.trace);
    report.remarks.push_back(fmt::format("Wrote {}.", options.trace.string()));
  }
  if (!options.emit.empty()) report.remarks.push_back(write_program(*replayed, options.emit));
  report.diagnosis = within(source->path.string(), [&] { return check_document(*replayed, {}, report.target); });
  const ExitStatus status = deliver(options, report);
  if (!replayed->trace->stopped.empty()) {
    fail("{}: the replay stopped in {}", source->path.string(), replayed->trace->stopped);
  }
  return status;
}

}  // namespace dimscope
