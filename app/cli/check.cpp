#include "app/cli/output.hpp"
#include "app/cli/subcommands.hpp"
#include "model/base/error.hpp"
#include "passes/compiler/replay.hpp"
#include "passes/diagnose.hpp"

namespace dimscope {

ExitStatus check_command(const Options& options) {
  const DocumentPtr document = open_and_replay(options.files.at(0), options.open_options());
  Report report{.document = document, .method = options.method, .target = options.target_for(*document)};
  report.diagnosis =
      within(document->path.string(), [&] { return check_document(*document, report.method, report.target); });
  return deliver(options, report);
}

}  // namespace dimscope
