#include "app/cli/given_inputs.hpp"
#include "app/cli/output.hpp"
#include "app/cli/progress_line.hpp"
#include "app/cli/subcommands.hpp"
#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/etdump_reader.hpp"
#include "model/formats/npy.hpp"
#include "passes/accuracy/device.hpp"
#include "passes/compiler/replay.hpp"
#include "passes/diagnose.hpp"
#include "passes/snapshots/step_values.hpp"
#include "runtime/inputs.hpp"

namespace dimscope {
namespace {

void write_outputs(const std::filesystem::path& path, const RunOutcome& outcome) {
  NamedArrays arrays;
  for (std::size_t i = 0; i < outcome.outputs.size(); ++i) arrays[fmt::format("output{}", i)] = outcome.outputs[i];
  for (std::size_t i = 0; i < outcome.references.size(); ++i) {
    arrays[fmt::format("reference{}", i)] = outcome.references[i];
  }
  write_file_atomically(path, write_npz(arrays));
}

NamedArrays values_at_pass(const Options& options, const Document& document, const std::vector<Inputs>& calls) {
  if (!document.trace) fail("--pass needs a trace, and this is only a program");
  const Trace& trace = *document.trace;
  const StepId step = trace.step_named(options.pass);
  const OptionalArrays given = calls.empty() ? OptionalArrays() : arguments_for(document, options.method, calls.back());
  const ValuesAcross values = values_across(trace, step, node_at(trace, step, options.select), given);
  if (!values.obstacle.empty()) fail("we cannot compute {} at {}: {}", options.select, options.pass, values.obstacle);
  NamedArrays arrays;
  if (values.before) arrays["before"] = *values.before;
  if (values.after) arrays["after"] = *values.after;
  return arrays;
}

EtDump read_device_dump(const Options& options) {
  const std::filesystem::path path = debug_buffer_path(options);
  std::optional<Bytes> debug_buffer;
  if (!options.debug_buffer.empty() || exists(path)) {
    debug_buffer = within(path.string(), [&] { return map_file(path); });
  }
  return within(options.etdump.string(), [&] { return read_etdump(map_file(options.etdump), debug_buffer); });
}

void add_device_findings(const Options& options, std::vector<Inputs> calls, Report& report) {
  const EtDump dump = read_device_dump(options);
  const Program* program = report.document->program.get();
  if (program == nullptr) fail("{}: --etdump needs the program that the device ran", report.document->path.string());
  const Method& method = program->method(report.method);
  if (calls.empty()) calls = bundled_inputs(*program, method);
  if (calls.empty()) fail("--etdump needs the inputs that the device had; give them with --inputs or --input");
  const std::size_t agreed = within(options.etdump.string(), [&] {
    return compare_with_device(*program, method, report.target, calls, dump, report.diagnosis);
  });
  report.remarks.push_back(fmt::format("{}: {} as in our run", options.etdump.string(), counted(agreed, "value")));
}

}  // namespace

ExitStatus run_command(const Options& options) {
  const DocumentPtr document = open_and_replay(options.files.at(0), options.open_options());
  ProgressLine progress;
  const RunRequest request{.calls = given_inputs(options, *document),
                           .past_refusals = options.keep_going,
                           .progress = std::ref(progress),
                           .accuracy = {.least_sqnr = options.least_sqnr}};
  Report report{
      .document = document, .method = options.method, .target = options.target_for(*document), .was_run = true};
  if (!options.pass.empty()) {
    const auto values =
        within(document->path.string(), [&] { return values_at_pass(options, *document, request.calls); });
    write_file_atomically(options.outputs, write_npz(values));
  }
  RunOutcome outcome =
      within(document->path.string(), [&] { return run_document(*document, report.method, report.target, request); });
  progress.clear();
  if (!options.outputs.empty() && options.pass.empty()) write_outputs(options.outputs, outcome);
  report.diagnosis = std::move(outcome.diagnosis);
  if (!options.etdump.empty()) add_device_findings(options, request.calls, report);
  return deliver(options, report);
}

}  // namespace dimscope
