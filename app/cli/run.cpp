#include "app/cli/commands.hpp"
#include "app/cli/output.hpp"
#include "model/error.hpp"
#include "model/formats/etdump_reader.hpp"
#include "model/formats/npy.hpp"
#include "model/platform.hpp"
#include "passes/device.hpp"
#include "passes/diagnose.hpp"
#include "passes/replay/replay.hpp"
#include "runtime/inputs.hpp"

namespace dimscope {
namespace {

DimOrder parse_dim_order(std::string_view text) {
  DimOrder order;
  for (const char digit : text) {
    if (digit >= '0' && digit <= '9') order.push_back(digit - '0');
  }
  if (!is_permutation(order)) fail("\"{}\" is not a dim order such as 0,2,3,1", text);
  return order;
}

/// "X.npy", "X.bin" or "X.bin@0,2,3,1".
Inputs::Item read_input(const std::string& argument, std::size_t index, const Document& document,
                        std::string_view method) {
  const std::size_t at = std::filesystem::exists(argument) ? std::string::npos : argument.rfind('@');
  const Bytes bytes = map_file(argument.substr(0, at));
  std::optional<DimOrder> order;
  if (at != std::string::npos) order = parse_dim_order(argument.substr(at + 1));
  if (is_npy(bytes)) {
    const Array array = read_npy(bytes);
    return {.array = order ? with_dim_order(array, *order) : array, .is_raw = order.has_value()};
  }
  if (!document.program) fail("raw bytes need a program to give them sizes; use a .npy");
  return raw_input(document.program->method(method), index, bytes, order);
}

std::vector<Inputs> read_calls(const Options& options, const Document& document) {
  std::vector<Inputs> calls;
  for (const std::filesystem::path& path : options.calls) {
    calls.push_back(within(path.string(), [&] { return named_inputs(read_npz(map_file(path), "input")); }));
  }
  if (options.inputs.empty()) return calls;
  std::vector<Inputs::Item>& items = calls.emplace_back().items;
  for (const std::string& argument : options.inputs) {
    items.push_back(within(argument, [&] { return read_input(argument, items.size(), document, options.method); }));
  }
  return calls;
}

void write_outputs(const std::filesystem::path& path, const RunOutcome& outcome) {
  NamedArrays arrays;
  for (std::size_t i = 0; i < outcome.outputs.size(); ++i) arrays[fmt::format("output{}", i)] = outcome.outputs[i];
  for (std::size_t i = 0; i < outcome.references.size(); ++i) {
    arrays[fmt::format("reference{}", i)] = outcome.references[i];
  }
  write_file_atomically(path, write_npz(arrays));
}

EtDump read_device_dump(const Options& options) {
  std::filesystem::path path = options.debug_buffer;
  if (path.empty()) path = std::filesystem::path(options.etdump).replace_extension(".bin");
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
  const RunRequest request{.calls = read_calls(options, *document), .past_refusals = options.keep_going};
  Report report{
      .document = document, .method = options.method, .target = options.target_for(*document), .was_run = true};
  RunOutcome outcome =
      within(document->path.string(), [&] { return run_document(*document, report.method, report.target, request); });
  if (!options.outputs.empty()) write_outputs(options.outputs, outcome);
  report.diagnosis = std::move(outcome.diagnosis);
  if (!options.etdump.empty()) add_device_findings(options, request.calls, report);
  return deliver(options, report);
}

}  // namespace dimscope
