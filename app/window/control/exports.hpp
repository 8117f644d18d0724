#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "views/state/app_state.hpp"

namespace dimscope {

struct Exported {
  std::string message;
  bool is_refusal = false;           ///< Nothing could be written, and the message says why.
  std::vector<std::string> remarks;  ///< For the log.
  std::optional<OpenRequest> opens;  ///< A program that was made, beside its original.
};

/// Makes a file, and writes it unless stopped by then. It holds all that it needs, so a worker can call it.
using Export = std::function<Exported(const std::stop_token&)>;

/// Fails at once if the path is that of an open file, or there is nothing of that kind to write.
Export prepare_export(const AppState& state, FileUse use, const std::filesystem::path& path);

}  // namespace dimscope
