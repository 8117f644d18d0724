#include "app/window/control/file_watch.hpp"

#include <utility>

namespace dimscope {

FileWatch::FileWatch(std::filesystem::path path) : path_(std::move(path)) { first_ = seen_ = reported_ = stamp(); }

bool FileWatch::poll() {
  const auto now = stamp();
  const bool has_settled = std::exchange(seen_, now) == now;
  return now && has_settled && std::exchange(reported_, now) != now;
}

std::optional<FileWatch::Stamp> FileWatch::stamp() const {
  std::error_code error;
  const auto time = std::filesystem::last_write_time(path_, error);
  const auto size = std::filesystem::file_size(path_, error);
  return error ? std::nullopt : std::optional(Stamp{time, size});
}

}  // namespace dimscope
