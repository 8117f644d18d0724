#include "tests/fuzz/targets.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "model/formats/bpte.hpp"
#include "model/formats/etdump_reader.hpp"
#include "model/formats/exported_program.hpp"
#include "model/formats/json.hpp"
#include "model/formats/npy.hpp"
#include "model/formats/pickle_data.hpp"
#include "model/formats/program_json.hpp"
#include "model/formats/ptd.hpp"
#include "model/formats/pte.hpp"
#include "model/formats/trace_reader.hpp"
#include "model/formats/zip.hpp"
#include "model/program_graph.hpp"
#include "passes/diagnose.hpp"
#include "passes/replay/replay.hpp"
#include "runtime/xnnpack/blob_graph.hpp"

namespace dimscope {
namespace {

Document document_of(Program program) { return {.program = std::make_shared<const Program>(std::move(program))}; }

Document document_of(Trace trace, Format format) {
  Document document{.format = format, .trace = std::make_shared<const Trace>(std::move(trace))};
  if (!document.trace->emissions.empty()) document.program = document.trace->emissions.back().program;
  return document;
}

/// What opening a program in the window does with it.
void inspect(const Program& program) {
  for (const Method& method : program.methods) {
    program_graph(method, analyse_dataflow(method));
    for (const Delegate& delegate : method.delegates) xnnpack::delegate_graph(delegate, program);
  }
  check_document(document_of(program), {}, {});
}

void inspect_exported(Trace trace) {
  check_document(*replay(document_of(std::move(trace), Format::exported_program)), {}, {});
}

struct FuzzTarget {
  std::string_view name;
  void (*feed)(const Bytes&);
};

constexpr FuzzTarget all_targets[] = {
    {"pte", [](const Bytes& bytes) { inspect(read_pte(bytes)); }},
    {"bpte", [](const Bytes& bytes) { inspect(read_bpte(bytes)); }},
    {"ptd", [](const Bytes& bytes) { read_ptd(bytes); }},
    {"program-json", [](const Bytes& bytes) { inspect(read_program_json(parse_json(bytes.text()))); }},
    {"trace",
     [](const Bytes& bytes) {
       check_document(document_of(read_trace(parse_json(bytes.text()), {}), Format::trace), {}, {});
     }},
    {"graph-json",
     [](const Bytes& bytes) { inspect_exported(read_exported_graph(parse_json(bytes.text()), newest_release)); }},
    {"pt2", [](const Bytes& bytes) { inspect_exported(read_pt2(ZipReader(bytes), newest_release)); }},
    {"etrecord", [](const Bytes& bytes) { read_etrecord(ZipReader(bytes), newest_release); }},
    {"pickle", [](const Bytes& bytes) { parse_pickle(bytes); }},
    {"etdump", [](const Bytes& bytes) { as_trace(read_etdump(bytes, bytes)); }},
    {"numpy",
     [](const Bytes& bytes) { write_npz(is_zip(bytes) ? read_npz(bytes) : NamedArrays{{"x", read_npy(bytes)}}); }},
    {"run", [](const Bytes& bytes) { run_document(document_of(read_pte(bytes)), {}, {}, {.past_refusals = true}); }},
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
