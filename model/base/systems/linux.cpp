#ifdef __linux__

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "model/base/platform.hpp"

namespace dimscope {
namespace {

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

}  // namespace

std::uint64_t usable_memory() {
  std::uint64_t bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
  return std::min(bytes, container_memory("/"));
}

std::uint64_t container_memory(const std::filesystem::path& root) {
  std::uint64_t least = UINT64_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "0::/path" in version 2 of control groups, and "7:memory:/path" in version 1.
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && !line.contains(":memory:")) continue;
    const std::filesystem::path mount = root / (is_unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    std::filesystem::path folder = mount;
    for (const auto& part : std::filesystem::path(line.substr(line.find(':', line.find(':') + 1) + 1))) {
      if (part != "/") folder /= part;
      std::ifstream file(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes"));
      if (std::uint64_t limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

int usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return std::max(1, CPU_COUNT(&allowed));
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

std::string library_file(std::string_view name, int major_version) {
  return "lib" + std::string(name) + ".so." + std::to_string(major_version);
}

char** process_environment() { return environ; }

std::filesystem::path executable_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

bool has_display() { return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"); }

}  // namespace dimscope

#endif
