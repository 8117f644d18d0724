#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <deque>
#include <system_error>
#include <thread>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"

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

/// A file's next contents, written beside it, so that a full disk or a kill leaves the old file as it was.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& destination) : destination_(weakly_canonical(destination)) {
    static std::atomic<unsigned> count;
    path_ = destination_.parent_path() / fmt::format(".dimscope-{}-{}.tmp", getpid(), count++);
  }
  ~Draft() { unlink(path_.c_str()); }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  void write(std::string_view contents) const {
    const OpenFile file(path_, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    struct stat old{};
    if (stat(destination_.c_str(), &old) == 0 && fchmod(file.descriptor(), old.st_mode & ALLPERMS) != 0) {
      fail_with_errno();
    }
    file.write_all(contents);
    if (fsync(file.descriptor()) != 0) fail_with_errno();
  }

  void publish() const {
    within("cannot write", destination_.string(), [&] {
      if (rename(path_.c_str(), destination_.c_str()) != 0) fail_with_errno();
    });
  }

 private:
  std::filesystem::path destination_;
  std::filesystem::path path_;
};

std::atomic<std::uint64_t> lost_pages = 0;

/// Reading a mapping past the end of its file raises SIGBUS. The read is tried again once this returns.
void put_zeros_under(int signal_number, siginfo_t* fault, void* /*context*/) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* start = static_cast<std::byte*>(fault->si_addr) - reinterpret_cast<std::uintptr_t>(fault->si_addr) % page;
  const int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS;
  if (fault->si_code == BUS_ADRERR && mmap(start, page, PROT_READ, flags, -1, 0) != MAP_FAILED) {
    ++lost_pages;
    return;
  }
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void survive_lost_bytes() {
  struct sigaction action{};
  action.sa_sigaction = put_zeros_under;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

std::vector<char*> as_argv(std::vector<std::string>& words) {
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  return argv;
}

}  // namespace

Bytes map_file(const std::filesystem::path& path) {
  const OpenFile file(path, O_RDONLY | O_NONBLOCK);  // Opening a pipe must not hang.
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) fail_with_errno();
  if (!S_ISREG(status.st_mode)) fail("it is {}", S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  survive_lost_bytes();
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) fail_with_errno();
  std::shared_ptr<void> mapping(start, [size](void* address) { munmap(address, size); });
  return {std::move(mapping), ByteView(static_cast<const std::byte*>(start), size)};
}

std::uint64_t lost_page_count() { return lost_pages; }

void write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
  const FileContents file{path, contents};
  write_files_atomically(std::span(&file, 1));
}

void write_files_atomically(std::span<const FileContents> files) {
  std::deque<Draft> drafts;
  for (const FileContents& file : files) {
    within("cannot write", file.path.string(), [&] {
      if (std::filesystem::is_other(file.path)) {
        OpenFile(file.path, O_WRONLY).write_all(file.contents);  // A device or a pipe is written to, never replaced.
      } else {
        drafts.emplace_back(file.path).write(file.contents);
      }
    });
  }
  for (const Draft& draft : drafts) draft.publish();
}

SharedLibrary::SharedLibrary(std::string_view name, int major_version)
    : handle_(dlopen(library_file(name, major_version).c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) fail("{}", dlerror());
}

bool SharedLibrary::has(const char* symbol) const { return dlsym(handle_, symbol) != nullptr; }

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) fail("the library has no {}", symbol);
  return address;
}

void hand_over_to(const std::filesystem::path& program, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  words.insert(words.begin(), program.string());
  execv(program.c_str(), as_argv(words).data());
  fail("cannot start {}: {}", program.string(), std::generic_category().message(errno));
}

bool start_detached(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  pid_t child = 0;
  const int code =
      posix_spawnp(&child, words.at(0).c_str(), nullptr, nullptr, as_argv(words).data(), process_environment());
  if (code == ENOENT) return false;
  if (code != 0) fail("cannot start {}: {}", words[0], std::generic_category().message(code));
  std::thread([child] { waitpid(child, nullptr, 0); }).detach();
  return true;
}

std::vector<std::string> shell_words(const std::string& text) {
  wordexp_t expansion{};
  if (wordexp(text.c_str(), &expansion, WRDE_NOCMD) != 0) fail("{} is not a plain command", text);
  std::vector<std::string> words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
  wordfree(&expansion);
  return words;
}

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace dimscope
