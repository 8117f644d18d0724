#pragma once

#include <cstddef>
#include <string>

#include "views/panels/file_browser.hpp"
#include "views/panels/panels.hpp"

namespace dimscope {

/// The file browser, the command palette and the help. Each opens when the state asks for it.
class Dialogs {
 public:
  void draw(const Frame& frame);

 private:
  void draw_browser(const Frame& frame);
  void draw_palette(const Frame& frame);

  FileBrowser browser_;
  FileUse file_use_ = FileUse::open;
  std::string query_;
  std::size_t highlighted_ = 0;
};

}  // namespace dimscope
