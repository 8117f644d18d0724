#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace dimscope {

/// Notices that a file has been written again.
class FileWatch {
 public:
  FileWatch() = default;
  explicit FileWatch(std::filesystem::path path);

  /// True once for each change, when two polls in a row have seen the same new file, so that its writer is done.
  bool poll();
  /// Whether the file is no longer as it was when the watch began.
  [[nodiscard]] bool is_stale() const { return stamp() != first_; }

 private:
  struct Stamp {
    std::filesystem::file_time_type time;
    std::uintmax_t size = 0;

    bool operator==(const Stamp&) const = default;
  };
  [[nodiscard]] std::optional<Stamp> stamp() const;

  std::filesystem::path path_;
  std::optional<Stamp> first_;
  std::optional<Stamp> seen_;
  std::optional<Stamp> reported_;
};

}  // namespace dimscope
