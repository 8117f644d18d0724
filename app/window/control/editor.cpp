#include "app/window/control/editor.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <ranges>
#include <system_error>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"

namespace dimscope {

namespace fs = std::filesystem;

namespace {

std::string users_editor() {
  for (const char* variable : {"VISUAL", "EDITOR"}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return value;
  }
  return "code";
}

}  // namespace

fs::path find_source(const SourceLine& source, const fs::path& document) {
  // The name comes from a stranger's file, so it may open nothing but Python source.
  if (fs::path(source.file).extension() != ".py") fail("{} is not a Python file", source.file);
  for (const fs::path& start : {fs::absolute(document).parent_path(), fs::current_path()}) {
    for (fs::path folder = start;; folder = folder.parent_path()) {
      std::error_code unreadable;
      if (fs::is_regular_file(folder / source.file, unreadable)) return (folder / source.file).lexically_normal();
      if (folder == folder.root_path()) break;
    }
  }
  fail("{} is not beside {} or in the working folder", source.file, document.filename().string());
}

std::vector<std::string> editor_command(std::string_view editor, const fs::path& file, int line) {
  std::vector<std::string> words;
  for (const auto word : editor | std::views::split(' ')) {
    if (!word.empty()) words.emplace_back(word.begin(), word.end());
  }
  if (words.empty()) fail("no editor is named");
  const std::string program = fs::path(words.front()).filename();
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, program);
  };
  const std::string place = fmt::format("{}:{}", file.string(), line);

  if (is_one_of({"code", "codium", "code-insiders", "cursor"})) {
    words.insert(words.end(), {"--goto", place});
  } else if (is_one_of({"subl", "zed", "hx"})) {
    words.push_back(place);
  } else if (is_one_of({"pycharm", "clion", "idea", "kate"})) {
    words.insert(words.end(), {"--line", std::to_string(line), file});
  } else {
    words.insert(words.end(), {fmt::format("+{}", line), file});
  }
  if (is_one_of({"vi", "vim", "nvim", "nano", "micro", "hx"})) {
    words.insert(words.begin(), {"x-terminal-emulator", "-e"});
  }
  return words;
}

void start_editor(const fs::path& file, int line) {
  within("cannot start your editor (set VISUAL)", [&] { start_detached(editor_command(users_editor(), file, line)); });
}

}  // namespace dimscope
