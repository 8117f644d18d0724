#pragma once

// Heavy: include this from source files only.
#include "model/formats/json.hpp"
#include "model/formats/zip.hpp"
#include "model/trace/trace.hpp"

// What torch.export and ExecuTorch's developer tools write. Each file becomes a trace with one step for each graph.
// `release` is whose compiler derives the dim orders.

namespace dimscope {

bool is_pt2(const ZipReader& archive);
Trace read_pt2(const ZipReader& archive, Release release);

/// The graph JSON of a .pt2 or an ETRecord on its own, which has no weights.
Trace read_exported_graph(const Json& exported_program, Release release);

bool is_etrecord(const ZipReader& archive);
Trace read_etrecord(const ZipReader& archive, Release release);

}  // namespace dimscope
