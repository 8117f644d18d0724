
#include <algorithm>

#include "app/cli/output.hpp"
#include "app/cli/progress_line.hpp"
#include "app/cli/subcommands.hpp"
#include "model/base/error.hpp"
#include "passes/compiler/replay.hpp"
#include "passes/diagnose.hpp"

namespace dimscope {

ExitStatus accuracy_command(const Options& options) {
  const DocumentPtr document = open_and_replay(options.files.at(0), options.open_options());
  const std::string name = document->path.string();
  if (document->format != Format::trace) {
    fail("{}: only a trace holds the float model; record one with `python -m dimscope SCRIPT.py`", name);
  }
  ProgressLine progress;
  RunRequest request{.progress = std::ref(progress),
                     .accuracy = {.least_sqnr = options.least_sqnr, .ranks_layers = true}};
  for (const std::filesystem::path& path : options.calls) {
    request.accuracy.batches.append_range(batches_at(*document, options.method, path));
  }
  Report report{
      .document = document, .method = options.method, .target = options.target_for(*document), .was_run = true};
  RunOutcome outcome = within(name, [&] { return run_document(*document, report.method, report.target, request); });
  progress.clear();
  report.diagnosis = std::move(outcome.diagnosis);
  report.accuracy = outcome.accuracy;
  if (!report.accuracy && !std::ranges::contains(report.diagnosis.findings, unchecked::accuracy, &Finding::unchecked)) {
    report.remarks.emplace_back("nothing in this method is quantized, so there are no layers to rank");
  }
  return deliver(options, report);
}

}  // namespace dimscope
