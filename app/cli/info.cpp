#include "app/cli/output.hpp"
#include "app/cli/subcommands.hpp"
#include "model/base/error.hpp"
#include "passes/compiler/replay.hpp"
#include "views/reports/summary.hpp"

namespace dimscope {

ExitStatus info_command(const Options& options) {
  const DocumentPtr document = open_and_replay(options.files.at(0), options.open_options());
  const SummaryRequest request{document, options.target_for(*document), options.etdump, options.method};
  deliver(options, [&](ReportFormat format) {
    if (format == ReportFormat::json) return summary_json(request);
    if (format == ReportFormat::text) return summary_text(request);
    fail("info writes .json and .txt; `dimscope check` writes the other reports");
  });
  return ExitStatus::ok;
}

}  // namespace dimscope
