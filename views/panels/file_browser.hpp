#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "views/panels/table.hpp"

namespace dimscope {

/// A modal dialog that chooses a file to read or to write.
class FileBrowser {
 public:
  /// `start` is a folder when reading, and the suggested file when writing.
  void open(std::string title, bool writing, const std::filesystem::path& start);
  /// Call it in every frame. Returns the file in the frame in which the user chooses it.
  std::optional<std::filesystem::path> draw();

 private:
  struct Entry {
    std::string name;
    bool is_folder = false;
    std::uint64_t bytes = 0;
  };

  void enter(const std::filesystem::path& folder);
  void list(const std::filesystem::path& folder);
  /// Lists the folder that the name field leads into, and keeps the entries that fit the rest of it.
  void follow_typing();
  /// The name field's text, with all that the shown entries agree on; or with the highlighted one.
  [[nodiscard]] std::string completed() const;
  void follow_arrows();
  void draw_breadcrumbs();
  /// Returns whether a file was double-clicked.
  bool draw_entries();
  /// Returns whether Enter was pressed.
  bool draw_name_field();
  /// Acts on the name field: enters a folder, asks before replacing a file, or gives the choice.
  std::optional<std::filesystem::path> accept();

  std::string title_;
  bool writing_ = false;
  bool opening_ = false;
  bool focus_name_ = false;
  std::filesystem::path folder_;
  std::filesystem::path listed_;  ///< `folder_`, unless a path is being typed.
  std::vector<Entry> entries_;
  std::vector<Entry> shown_;
  std::optional<std::size_t> highlighted_;  ///< By the arrow keys.
  RowOrder order_;
  std::string name_;
  std::string suggestion_;
  std::string problem_;
  std::filesystem::path warned_about_;  ///< The existing file that one more confirmation replaces.
};

}  // namespace dimscope
