#pragma once

// All that we ask of the operating system. platform_posix.cpp has what systems share, and systems/ a file for each.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/bytes.hpp"

namespace dimscope {

/// Maps a file, reading none of it. The error does not name the file: wrap the whole load in `within`.
/// If the file is later cut short, as by exporting over it, the bytes that it lost read as zeros.
Bytes map_file(const std::filesystem::path& path);

/// How often such lost bytes have been read. Whatever was computed while this grew is worthless.
std::uint64_t lost_page_count();

/// Writes the file whole or not at all. One that was there keeps its mode. The error names the file.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

struct FileContents {
  std::filesystem::path path;
  std::string_view contents;
};

/// The same for files that belong together: none is replaced until all are on the disk.
void write_files_atomically(std::span<const FileContents> files);

/// The bytes that this process may use: the machine's memory, or less in a container or under a limit.
std::uint64_t usable_memory();

/// On Linux alone: the tightest limit of this process's control groups, as the file system under `root` tells it.
std::uint64_t container_memory(const std::filesystem::path& root);

/// The cores that this process may use.
int usable_cores();

/// "libopenblas.so.0".
std::string library_file(std::string_view name, int major_version);

char** process_environment();

/// A library that is opened at run time, where the program's own are looked for, and never closed.
class SharedLibrary {
 public:
  SharedLibrary(std::string_view name, int major_version);

  [[nodiscard]] bool has(const char* symbol) const;
  /// Fails if there is none of that name.
  template <class Pointer>
  [[nodiscard]] Pointer function(const char* symbol) const {
    return reinterpret_cast<Pointer>(address_of(symbol));
  }

 private:
  [[nodiscard]] void* address_of(const char* symbol) const;

  void* handle_;
};

/// The folder that holds the running executable.
std::filesystem::path executable_folder();

/// Replaces this process. `arguments` leave out the program's name. Fails if it cannot.
[[noreturn]] void hand_over_to(const std::filesystem::path& program, const std::vector<std::string>& arguments);

/// Starts a program from PATH, with no shell, and does not wait for it.
/// Returns false if there is no such program.
bool start_detached(const std::vector<std::string>& command);

/// Splits and unquotes as a shell would, and runs nothing.
std::vector<std::string> shell_words(const std::string& text);

bool errors_go_to_terminal();

/// Whether a window could be seen.
bool has_display();

}  // namespace dimscope
