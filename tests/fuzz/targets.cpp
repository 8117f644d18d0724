#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <map>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/diff/comparison.hpp"
#include "model/formats/bpte.hpp"
#include "model/formats/etdump_reader.hpp"
#include "model/formats/exported_program.hpp"
#include "model/formats/json.hpp"
#include "model/formats/npy.hpp"
#include "model/formats/program_json.hpp"
#include "model/formats/ptd.hpp"
#include "model/formats/pte.hpp"
#include "model/formats/saved_inputs.hpp"
#include "model/formats/torch_save.hpp"
#include "model/formats/trace_reader.hpp"
#include "model/formats/zip.hpp"
#include "model/program/program_graph.hpp"
#include "passes/compiler/replay.hpp"
#include "passes/diagnose.hpp"
#include "passes/repair/repair.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/graphs/flat_graph.hpp"
#include "views/reports/report.hpp"
#include "views/reports/summary.hpp"

namespace dimscope {
namespace {

Document document_of(Program program) { return {.program = std::make_shared<const Program>(std::move(program))}; }

Document document_of(Trace trace, Format format) {
  Document document{.format = format, .trace = std::make_shared<const Trace>(std::move(trace))};
  if (!document.trace->emissions.empty()) document.program = document.trace->emissions.back().program;
  return document;
}

std::filesystem::path recording_with_id(const Json& id) {
  static const auto paths = [] {
    std::map<std::string, std::filesystem::path> by_id;
    for (const auto& entry : std::filesystem::directory_iterator(DIMSCOPE_TRACES)) {
      if (entry.path().extension() == ".json") by_id[parse_json(map_file(entry).text())["data"]] = entry;
    }
    return by_id;
  }();
  const auto found = paths.find(id.get<std::string>());
  return found == paths.end() ? "absent" : found->second;
}

/// The HTML report lays the graphs out and paints them, as the window does.
void report(Document document, Diagnosis diagnosis) {
  const auto shared = std::make_shared<const Document>(std::move(document));
  summary_text({shared});
  render_report({.document = shared, .diagnosis = std::move(diagnosis)}, ReportFormat::html);
}

void inspect_program(Program program) {
  for (const Method& method : program.methods) {
    program_graph(method, analyse_dataflow(method));
    for (const Delegate& delegate : method.delegates) delegate_graph(program, delegate);
  }
  const Document document = document_of(std::move(program));
  report(document, check_document(document, {}, {}));
}

void run(const Document& document) { run_document(document, {}, {}, {.past_refusals = true}); }

/// A trace that keeps its id finds the side file of the recording that it came from, and so is run on real weights.
void inspect_trace(const Bytes& bytes) {
  const Json json = parse_json(bytes.text());
  const Document document = document_of(read_trace(json, recording_with_id(member(json, "data"))), Format::trace);
  report(document, run_document(document, {}, {.release = document.default_release()}, {}).diagnosis);
  compare_steps(document, StepId(), document, StepId(document.trace->steps.size() - 1));
}

void inspect_exported(Trace trace) {
  check_document(*replay(document_of(std::move(trace), Format::exported_program)), {}, {});
}

void repair(const Program& program) {
  const Document document{.program = std::make_shared<const Program>(program)};
  fix_program(document, {});
  reduce_program(document, {});
}

/// The pickle of an archive whose first tensor has some storage.
void inspect_pickle(const Bytes& bytes) {
  const std::string archive =
      write_zip({{"a/data.pkl", std::string(bytes.text())}, {"a/data/0", std::string(4096, 1)}});
  read_torch_save(Bytes::copy_of(archive));
}

/// Opens it as a graph, and runs it on zeros if its backend can.
void inspect_blob(const std::string& backend, const Bytes& bytes) {
  const Delegate delegate{.backend = backend, .blob = bytes};
  const GraphPtr graph = delegate_graph({}, delegate);
  const LoadedDelegate loaded = load_delegate({}, delegate, newest_release);
  std::vector<const Node*> ends = inputs_of_flat_graph(*graph);
  for (const NodeId id : graph->output()->inputs()) ends.push_back(graph->find(id));
  const Schema schema = delegate_schema(backend, loaded.input_count, ends.size() - loaded.input_count);
  Call call{.schema = &schema};
  for (const Node* end : ends) {
    call.args.emplace_back(meta_tensor(end->spec.tensor()->dtype, end->spec.tensor()->sizes));
  }
  Budget::for_unsound_program(bytes.size()).enforce(cost_of(loaded.kernel, call));
  call.for_each_tensor([](Tensor& tensor, std::size_t, int) { tensor = zeros_tensor(tensor.dtype, tensor.sizes); });
  run_body(loaded.kernel, call);
}

struct FuzzTarget {
  std::string_view name;
  void (*feed)(const Bytes&);
};

constexpr FuzzTarget all_targets[] = {
    {"pte", [](const Bytes& bytes) { inspect_program(read_pte(bytes)); }},
    {"bpte", [](const Bytes& bytes) { run(document_of(read_bpte(bytes))); }},
    {"ptd", [](const Bytes& bytes) { read_ptd(bytes); }},
    {"program-json", [](const Bytes& bytes) { inspect_program(read_program_json(parse_json(bytes.text()))); }},
    {"trace", inspect_trace},
    {"graph-json",
     [](const Bytes& bytes) { inspect_exported(read_exported_graph(parse_json(bytes.text()), newest_release)); }},
    {"pt2", [](const Bytes& bytes) { inspect_exported(read_pt2(ZipReader(bytes), newest_release)); }},
    {"etrecord", [](const Bytes& bytes) { read_etrecord(ZipReader(bytes), newest_release); }},
    {"pickle", inspect_pickle},
    {"etdump", [](const Bytes& bytes) { as_trace(read_etdump(bytes, bytes)); }},
    {"numpy", [](const Bytes& bytes) { write_npy(read_saved_inputs(bytes, {.count = 1, .names = {"x"}}).at(0)); }},
    {"run", [](const Bytes& bytes) { run(document_of(read_pte(bytes))); }},
    {"tosa", [](const Bytes& bytes) { inspect_blob("TOSABackend", bytes); }},
    {"vulkan", [](const Bytes& bytes) { inspect_blob("VulkanBackend", bytes); }},
    {"repair", [](const Bytes& bytes) { repair(read_pte(bytes)); }},
};

}  // namespace

void fuzz(std::string_view target, const Bytes& bytes) {
  const auto* found = std::ranges::find(all_targets, target, &FuzzTarget::name);
  if (found == std::end(all_targets)) fail("there is no fuzz target {}", target);
  try {
    found->feed(bytes);
  } catch (const std::exception&) {
    return;  // The command turns any exception into a message and status 2.
  }
}

}  // namespace dimscope
