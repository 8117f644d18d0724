#pragma once

// What we ask of the operating system. platform.cpp also defines map_file and write_file_atomically.

#include <filesystem>
#include <string>
#include <vector>

namespace dimscope {

/// The folder that holds the running executable.
std::filesystem::path executable_folder();

/// Replaces this process. `arguments` leave out the program's name. Fails if it cannot.
[[noreturn]] void hand_over_to(const std::filesystem::path& program, const std::vector<std::string>& arguments);

/// Starts a program from PATH, with no shell, and does not wait for it. Fails if there is no such program.
void start_detached(const std::vector<std::string>& command);

/// Whether the environment names an X11 or Wayland display.
bool has_display();

}  // namespace dimscope
