#include "app/window/control/file_watch.hpp"

#include <utility>

#include "model/base/platform.hpp"

namespace dimscope {

FileWatch::FileWatch(std::vector<std::filesystem::path> paths) : paths_(std::move(paths)) {
  std::erase(paths_, std::filesystem::path());
  first_ = seen_ = reported_ = look();
}

bool FileWatch::poll() {
  const Sighting now = look();
  const bool has_settled = std::exchange(seen_, now) == now;
  for (std::size_t file = 0; file < paths_.size(); ++file) {
    if (first_.stamps[file] && !now.stamps[file]) return false;
  }
  return has_settled && std::exchange(reported_, now) != now;
}

FileWatch::Sighting FileWatch::look() const {
  Sighting now{.lost_pages = lost_page_count()};
  for (const std::filesystem::path& path : paths_) {
    std::error_code error;
    const Stamp stamp{std::filesystem::last_write_time(path, error), std::filesystem::file_size(path, error)};
    now.stamps.push_back(error ? std::nullopt : std::optional(stamp));
  }
  return now;
}

}  // namespace dimscope
