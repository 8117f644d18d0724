#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/program/program.hpp"
#include "model/trace/trace.hpp"

namespace dimscope {

struct EtDump;

enum class Format : std::uint8_t { pte, program_json, bundled_program, trace, exported_program, etrecord, etdump };

/// "ExecuTorch program (.pte)".
std::string_view name_of(Format format);

/// An opened file. Immutable, and owner of its mappings.
struct Document {
  std::filesystem::path path;
  std::filesystem::path data_path;  ///< The .ptd, if the user named one.
  Format format = Format::pte;
  std::uint64_t file_size = 0;
  /// Null for a file that holds only a program. A file of graphs is a trace with one step for each.
  std::shared_ptr<const Trace> trace;
  /// Null for a file that holds only graphs, and for a compile that emitted nothing.
  std::shared_ptr<const Program> program;
  /// Null for any file but an ETDump, whose first run is also its trace.
  std::shared_ptr<const EtDump> etdump;

  /// A trace's own release, else the newest.
  [[nodiscard]] Release default_release() const;
};

using DocumentPtr = std::shared_ptr<const Document>;

struct OpenOptions {
  std::optional<std::filesystem::path> data;  ///< The .ptd. By default, one beside the file that has its tensors.
  std::optional<Release> release;             ///< Whose compiler derives dim orders, for a file that names none.
};

/// Recognises the format by its content. The error names the file and the cause.
DocumentPtr open_document(const std::filesystem::path& path, const OpenOptions& options = {});

}  // namespace dimscope
