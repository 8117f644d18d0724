#pragma once

#include <filesystem>

namespace dimscope {

/// From now on, running out of memory ends the command with status 2 and a message that names `file`.
/// An exception would not do: freeing a JSON document takes memory too.
void exit_when_out_of_memory(const std::filesystem::path& file);

}  // namespace dimscope
