#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

#include "model/trace/trace.hpp"

namespace dimscope {

bool is_trace(const nlohmann::json& json);

/// Reads the trace that lay at `path`, and maps its side file. A side file that is absent, cut short or another
/// trace's is no error: the trace then has no tensor data, and a note that says why.
Trace read_trace(const nlohmann::json& json, const std::filesystem::path& path);

}  // namespace dimscope
