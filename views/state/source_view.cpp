#include "views/state/source_view.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "model/base/platform.hpp"
#include "model/base/text.hpp"

namespace dimscope {

namespace fs = std::filesystem;

namespace {

std::vector<fs::path> package_folders() {
  std::vector<fs::path> prefixes{executable_folder().parent_path()};
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const char* prefix = std::getenv(variable)) prefixes.emplace_back(prefix);
  }
  std::vector<fs::path> folders;
  for (const fs::path& prefix : prefixes) {
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(prefix / "lib", unreadable)) {
      if (entry.path().filename().string().starts_with("python")) folders.push_back(entry.path() / "site-packages");
    }
  }
  return folders;
}

}  // namespace

std::optional<fs::path> find_source(const SourceLine& source, const fs::path& document) {
  // The name comes from a stranger's file, so it may open nothing but Python source.
  if (fs::path(source.file).extension() != ".py") return std::nullopt;
  std::vector<fs::path> folders;
  for (const fs::path& start : {fs::absolute(document).parent_path(), fs::current_path()}) {
    folders.push_back(start);
    while (folders.back() != start.root_path()) folders.push_back(folders.back().parent_path());
  }
  folders.append_range(package_folders());
  for (const fs::path& folder : folders) {
    std::error_code unreadable;
    if (fs::is_regular_file(folder / source.file, unreadable)) return (folder / source.file).lexically_normal();
  }
  return std::nullopt;
}

SourceView view_source(std::string title, const SourceLine& source, const fs::path& document) {
  constexpr int reach = 150;
  SourceView recorded{
      title, source, source.line, {source.code}, "The file is not here. This is the line that the trace holds."};
  const std::optional<fs::path> path = find_source(source, document);
  if (!path) return recorded;
  SourceView view{std::move(title), source, std::max(source.line - reach, 1)};
  std::ifstream file(*path);
  std::string line;
  for (int number = 1; number - reach <= source.line && std::getline(file, line); ++number) {
    if (line.ends_with('\r')) line.pop_back();
    if (number >= view.first_line) view.lines.push_back(line);
  }
  const std::size_t place = source.line - view.first_line;
  if (place < view.lines.size() && view.lines[place].contains(source.code)) return view;
  recorded.remark = "The file has changed since. This is the line that the trace holds.";
  return recorded;
}

}  // namespace dimscope
