#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace dimscope {

/// Notices that any of some files has been written again, or that a side file was cut short under its mapping.
class FileWatch {
 public:
  /// Empty paths are ignored.
  explicit FileWatch(std::vector<std::filesystem::path> paths = {});

  /// True once for each change, when two polls in a row have seen the same new files, so that their writer is done.
  bool poll();
  /// Whether the files are no longer as they were when the watch began.
  [[nodiscard]] bool is_stale() const { return look() != first_; }

 private:
  struct Stamp {
    std::filesystem::file_time_type time;
    std::uintmax_t size = 0;

    bool operator==(const Stamp&) const = default;
  };
  struct Sighting {
    std::vector<std::optional<Stamp>> stamps;  ///< Absent for a file that is missing.
    std::uint64_t lost_pages = 0;

    bool operator==(const Sighting&) const = default;
  };

  [[nodiscard]] Sighting look() const;

  std::vector<std::filesystem::path> paths_;
  Sighting first_;
  Sighting seen_;
  Sighting reported_;
};

}  // namespace dimscope
