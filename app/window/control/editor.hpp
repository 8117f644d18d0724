#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/source.hpp"

namespace dimscope {

/// The Python file that `source` names, looked for beside `document` and in the working folder, and above each.
/// Fails if it is not on this machine.
std::filesystem::path find_source(const SourceLine& source, const std::filesystem::path& document);

/// The arguments that open `file` at `line` in `editor`, a command such as "code --reuse-window".
std::vector<std::string> editor_command(std::string_view editor, const std::filesystem::path& file, int line);

/// Starts VISUAL, else EDITOR, else Visual Studio Code, with no shell in between. Fails if it cannot.
void start_editor(const std::filesystem::path& file, int line);

}  // namespace dimscope
