#include "model/document.hpp"

#include <utility>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/bpte.hpp"
#include "model/formats/etdump_reader.hpp"
#include "model/formats/exported_program.hpp"
#include "model/formats/graph_json.hpp"
#include "model/formats/json.hpp"
#include "model/formats/program_json.hpp"
#include "model/formats/ptd.hpp"
#include "model/formats/pte.hpp"
#include "model/formats/side_files.hpp"
#include "model/formats/trace_format.hpp"
#include "model/formats/trace_reader.hpp"
#include "model/formats/zip.hpp"

namespace dimscope {
namespace {

bool looks_like_json(const Bytes& bytes) {
  const std::size_t start = bytes.text().find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return bytes.has_at(start, "{");
}

[[noreturn]] void refuse(const std::filesystem::path& path, const Bytes& bytes) {
  if (bytes.empty()) fail("the file is empty");
  if (bytes.has_at(0, "version https://git-lfs")) fail("it is a Git LFS pointer, not the model; run `git lfs pull`");
  if (is_ptd(bytes)) fail("it is a .ptd, which holds only weights; open its .pte, with --data if they lie apart");
  if (bytes.has_at(0, trace_format::data_magic)) fail("it is a trace's side file; open the .json beside it");
  if (path.extension() == ".py") fail("it is a script; record its compile with `python -m dimscope {}`", path.string());
  if (bytes.has_at(0, "\xFF\xFE") || bytes.has_at(0, "\xFE\xFF")) fail("it is UTF-16 text; save it as UTF-8");
  for (const std::string_view family : {"ET", "BP"}) {
    if (bytes.has_at(4, family)) fail("format {} is a version that we do not know", bytes.text().substr(4, 4));
  }
  fail("it is not a .pte, .bpte, .pt2, ETRecord, ETDump, program JSON or dimscope trace");
}

void set_program(Document& document, Format format, Program program, const OpenOptions& options) {
  if (options.data) {
    program.external = within(options.data->string(), [&] { return read_ptd(map_file(*options.data)); });
  } else {
    program.external = external_data_beside(document.path, program);
  }
  document.format = format;
  document.program = std::make_shared<const Program>(std::move(program));
}

void set_graphs(Document& document, Format format, Trace trace) {
  document.format = format;
  document.trace = std::make_shared<const Trace>(std::move(trace));
}

void read_zip(Document& document, const ZipReader& archive, Release release) {
  if (is_pt2(archive)) {
    set_graphs(document, Format::exported_program, read_pt2(archive, release));
  } else if (is_etrecord(archive)) {
    set_graphs(document, Format::etrecord, read_etrecord(archive, release));
  } else {
    fail("this zip archive is neither a .pt2 nor an ETRecord");
  }
}

void read_json(Document& document, Json json, const OpenOptions& options) {
  if (is_trace(json)) {
    document.format = Format::trace;
    document.trace = std::make_shared<const Trace>(read_trace(json, document.path));
    if (!document.trace->emissions.empty()) document.program = document.trace->emissions.back().program;
  } else if (is_graph_json(json)) {
    set_graphs(document, Format::exported_program, read_exported_graph(json, options.release.value_or(newest_release)));
  } else if (is_program_json(json)) {
    set_program(document, Format::program_json, read_program_json(std::move(json)), options);
  } else {
    fail("this JSON is not a program, an exported graph or a dimscope trace");
  }
}

void read_any(Document& document, const Bytes& bytes, const OpenOptions& options) {
  if (is_pte(bytes)) {
    set_program(document, Format::pte, read_pte(bytes), options);
  } else if (is_bpte(bytes)) {
    set_program(document, Format::bundled_program, read_bpte(bytes), options);
  } else if (is_zip(bytes)) {
    read_zip(document, ZipReader(bytes), options.release.value_or(newest_release));
  } else if (looks_like_json(bytes)) {
    read_json(document, parse_json(bytes.text()), options);
  } else if (is_etdump(bytes)) {
    document.format = Format::etdump;
    document.etdump = std::make_shared<const EtDump>(read_etdump(bytes, std::nullopt));
    document.trace = std::make_shared<const Trace>(as_trace(*document.etdump));
  } else {
    refuse(document.path, bytes);
  }
}

}  // namespace

std::string_view name_of(Format format) {
  constexpr std::string_view names[] = {"ExecuTorch program (.pte)",
                                        "ExecuTorch program as JSON",
                                        "bundled program (.bpte)",
                                        "dimscope trace",
                                        "exported program",
                                        "ETRecord",
                                        "ETDump"};
  return names[std::to_underlying(format)];
}

Release Document::default_release() const { return trace ? trace->release : newest_release; }

DocumentPtr open_document(const std::filesystem::path& path, const OpenOptions& options) {
  return within(path.string(), [&] {
    const Bytes bytes = map_file(path);
    auto document = std::make_shared<Document>(
        Document{.path = path, .data_path = options.data.value_or(""), .file_size = bytes.size()});
    read_any(*document, bytes, options);
    return DocumentPtr(std::move(document));
  });
}

}  // namespace dimscope
