#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace dimscope {

using CommandLine = std::vector<std::string>;

/// The ways to open that line, best first. `editor` is as a shell would read it. One that needs a terminal has a way
/// for `terminal`, unless that is empty, and for each of the common ones.
std::vector<CommandLine> editor_commands(const std::string& editor, const std::string& terminal,
                                         const std::filesystem::path& file, int line);

/// In $VISUAL, else $EDITOR, else Visual Studio Code.
void start_editor(const std::filesystem::path& file, int line);

}  // namespace dimscope
