#ifdef __APPLE__

#include <crt_externs.h>
#include <mach-o/dyld.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "model/base/platform.hpp"

namespace dimscope {

std::uint64_t usable_memory() { return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize(); }

int usable_cores() { return std::max(1, static_cast<int>(std::thread::hardware_concurrency())); }

std::string library_file(std::string_view name, int major_version) {
  return "@rpath/lib" + std::string(name) + "." + std::to_string(major_version) + ".dylib";
}

char** process_environment() { return *_NSGetEnviron(); }

std::filesystem::path executable_folder() {
  std::uint32_t size = 0;
  _NSGetExecutablePath(nullptr, &size);
  std::string path(size, '\0');
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.c_str()).parent_path();
}

/// A Mac always has a screen, though not one that a remote user sees.
bool has_display() { return std::getenv("SSH_CONNECTION") == nullptr; }

}  // namespace dimscope

#endif
