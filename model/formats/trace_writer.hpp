#pragma once

#include <filesystem>

#include "model/trace/trace.hpp"

namespace dimscope {

/// Writes the trace to `path`, and its tensors and programs to the side file if it has any. They are written whole
/// or not at all.
void write_trace(const Trace& trace, const std::filesystem::path& path);

}  // namespace dimscope
