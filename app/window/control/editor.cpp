#include "app/window/control/editor.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <ranges>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"

namespace dimscope {

namespace fs = std::filesystem;

namespace {

std::string first_set(std::initializer_list<const char*> variables, const char* otherwise) {
  for (const char* variable : variables) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return value;
  }
  return otherwise;
}

std::vector<CommandLine> in_terminals(const CommandLine& command, const std::string& terminal) {
  std::vector<CommandLine> ways = {{"xdg-terminal-exec"},
                                   {"x-terminal-emulator", "-e"},
                                   {"gnome-terminal", "--"},
                                   {"konsole", "-e"},
                                   {"xfce4-terminal", "-x"},
                                   {"alacritty", "-e"},
                                   {"kitty"},
                                   {"foot"},
                                   {"xterm", "-e"}};
  if (!terminal.empty()) ways.insert(ways.begin(), shell_words(terminal + " -e"));
  for (CommandLine& way : ways) way.append_range(command);
  return ways;
}

}  // namespace

std::vector<CommandLine> editor_commands(const std::string& editor, const std::string& terminal, const fs::path& file,
                                         int line) {
  CommandLine words = shell_words(editor);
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
  return is_one_of({"vi", "vim", "nvim", "nano", "micro", "hx"}) ? in_terminals(words, terminal)
                                                                 : std::vector(1, words);
}

void start_editor(const fs::path& file, int line) {
  within("cannot start your editor (set VISUAL, and for one in a terminal TERMINAL)", [&] {
    const auto ways = editor_commands(first_set({"VISUAL", "EDITOR"}, "code"), first_set({"TERMINAL"}, ""), file, line);
    if (!std::ranges::any_of(ways, start_detached)) fail("there is no {}", ways.back().front());
  });
}

}  // namespace dimscope
