#include "model/platform.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "model/bytes.hpp"
#include "model/error.hpp"

namespace dimscope {
namespace {

[[noreturn]] void fail_with_errno(int code = errno) { fail("{}", std::generic_category().message(code)); }

class OpenFile {
 public:
  OpenFile(const std::filesystem::path& path, int flags) : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) fail_with_errno();
  }
  ~OpenFile() { close(descriptor_); }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }

  void write_all(std::string_view contents) const {
    for (std::size_t done = 0; done < contents.size();) {
      const ssize_t written = write(descriptor_, &contents[done], contents.size() - done);
      if (written < 0 && errno != EINTR) fail_with_errno();
      if (written > 0) done += written;
    }
  }

 private:
  int descriptor_;
};

/// Writes beside the file and renames, so that a full disk or a kill leaves the old file as it was.
void replace_file(const std::filesystem::path& path, std::string_view contents) {
  static std::atomic<unsigned> count;
  const auto draft = path.parent_path() / fmt::format(".dimscope-{}-{}.tmp", getpid(), count++);
  try {
    const OpenFile file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    file.write_all(contents);
    if (fsync(file.descriptor()) != 0 || rename(draft.c_str(), path.c_str()) != 0) fail_with_errno();
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
}

std::vector<char*> as_argv(std::vector<std::string>& words) {
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  return argv;
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

}  // namespace

Bytes map_file(const std::filesystem::path& path) {
  const OpenFile file(path, O_RDONLY | O_NONBLOCK);  // Opening a pipe must not hang.
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) fail_with_errno();
  if (!S_ISREG(status.st_mode)) fail("it is {}", S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) fail_with_errno();
  std::shared_ptr<void> mapping(start, [size](void* address) { munmap(address, size); });
  return {std::move(mapping), ByteView(static_cast<const std::byte*>(start), size)};
}

void write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
  within("cannot write", path.string(), [&] {
    if (std::filesystem::is_other(path)) {
      OpenFile(path, O_WRONLY).write_all(contents);  // A device or a pipe is written to, never replaced.
    } else {
      replace_file(std::filesystem::weakly_canonical(path), contents);
    }
  });
}

std::filesystem::path executable_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

void hand_over_to(const std::filesystem::path& program, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  words.insert(words.begin(), program.string());
  execv(program.c_str(), as_argv(words).data());
  fail("cannot start {}: {}", program.string(), std::generic_category().message(errno));
}

void start_detached(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  pid_t child = 0;
  const int code = posix_spawnp(&child, words.at(0).c_str(), nullptr, nullptr, as_argv(words).data(), environ);
  if (code != 0) fail("cannot start {}: {}", words[0], std::generic_category().message(code));
  std::thread([child] { waitpid(child, nullptr, 0); }).detach();
}

bool has_display() { return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"); }

}  // namespace dimscope
