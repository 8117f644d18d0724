#include "passes/repair/repair.hpp"

#include "app/cli/given_inputs.hpp"
#include "app/cli/output.hpp"
#include "app/cli/subcommands.hpp"
#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/npy.hpp"

namespace dimscope {

ExitStatus repair_command(const Options& options) {
  const DocumentPtr document = open_document(options.files.at(0), options.open_options());
  Report report{
      .document = document, .method = options.method, .target = options.target_for(*document), .was_run = true};
  const RepairRequest request{.method = options.method,
                              .target = report.target,
                              .calls = given_inputs(options, *document),
                              .keeps_bundle = options.emit.extension() != ".pte",
                              .trusts_weights = options.allows(left_unchecked(unchecked::weights, ""))};
  Repair repair = within(document->path.string(), [&] {
    const auto make = options.command == Subcommand::fix ? fix_program : reduce_program;
    return make(*document, request);
  });
  report.diagnosis = std::move(repair.diagnosis);
  report.remarks = std::move(repair.remarks);
  if (repair.pte.empty()) {
    report.remarks.emplace_back("wrote nothing");
    return deliver(options, report);
  }

  write_file_atomically(options.emit, repair.pte);
  report.remarks.push_back("wrote " + options.emit.string());
  if (!repair.inputs.empty()) {
    const std::filesystem::path inputs = inputs_path(options.emit);
    write_file_atomically(inputs, write_npz(repair.inputs));
    report.remarks.push_back("wrote " + inputs.string());
  }
  // The findings are now about the written program.
  report.document = open_document(options.emit, options.open_options());
  report.method = options.command == Subcommand::fix ? options.method : "";
  return deliver(options, report);
}

}  // namespace dimscope
