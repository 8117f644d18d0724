#include "app/cli/commands.hpp"
#include "app/cli/output.hpp"
#include "model/error.hpp"
#include "passes/diagnose.hpp"
#include "passes/replay/replay.hpp"

namespace dimscope {

ExitStatus check_command(const Options& options) {
  const DocumentPtr document = open_and_replay(options.files.at(0), options.open_options());
  Report report{.document = document, .method = options.method, .target = options.target_for(*document)};
  report.diagnosis =
      within(document->path.string(), [&] { return check_document(*document, report.method, report.target); });
  return deliver(options, report);
}

}  // namespace dimscope
