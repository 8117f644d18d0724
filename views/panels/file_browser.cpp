#include "views/panels/file_browser.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "model/base/text.hpp"
#include "views/panels/widgets.hpp"

namespace dimscope {

namespace fs = std::filesystem;

namespace {

constexpr const char* popup_id = "file browser";

fs::path expand_home(const std::string& name) {
  const char* home = std::getenv("HOME");
  if (home == nullptr || (name != "~" && !name.starts_with("~/"))) return name;
  return home + name.substr(1);
}

}  // namespace

void FileBrowser::open(std::string title, bool writing, const fs::path& start) {
  title_ = std::move(title);
  writing_ = writing;
  opening_ = true;
  suggestion_ = writing ? start.filename() : "";
  enter(writing ? start.parent_path() : start);
}

void FileBrowser::enter(const fs::path& folder) {
  std::error_code error;
  folder_ = fs::weakly_canonical(fs::absolute(folder.empty() ? "." : folder, error), error);
  entries_.clear();
  order_ = {};
  name_ = suggestion_;
  warned_about_.clear();
  focus_name_ = true;
  for (fs::directory_iterator item(folder_, error), end; !error && item != end; item.increment(error)) {
    Entry entry{item->path().filename()};
    if (entry.name.starts_with('.')) continue;
    std::error_code vanished;
    entry.is_folder = item->is_directory(vanished);
    if (item->is_regular_file(vanished)) entry.bytes = item->file_size(vanished);
    entries_.push_back(std::move(entry));
  }
  problem_ = error ? fmt::format("{}: {}", folder_.string(), error.message()) : "";
  std::ranges::sort(entries_, [](const Entry& a, const Entry& b) {
    return std::tie(b.is_folder, a.name) < std::tie(a.is_folder, b.name);
  });
}

void FileBrowser::draw_breadcrumbs() {
  std::optional<fs::path> chosen;
  if (ImGui::Button("↑ Up")) chosen = folder_.parent_path();
  landmark("browser", "up");
  const auto spacing = Scoped::style(ImGuiStyleVar_ItemSpacing, {em(0.25F), ImGui::GetStyle().ItemSpacing.y});
  fs::path prefix;
  for (const fs::path& part : folder_) {
    prefix /= part;
    const std::string label = prefix == prefix.root_path() ? "  /" : part.string() + " /";
    same_line_if_fits(width_of(label));
    if (link(label)) chosen = prefix;
  }
  if (chosen) enter(*chosen);
}

bool FileBrowser::draw_entries() {
  if (!begin_table("entries", {{"Name", -1}, {"Size", 6, ImGuiTableColumnFlags_PreferSortDescending}})) return false;
  order_.update(entries_.size(), nullptr, [&](std::size_t index, std::string_view column) {
    return SortKey{column == "Size" ? static_cast<double>(entries_[index].bytes) : 0, entries_[index].name};
  });
  std::optional<Entry> clicked;
  bool twice = false;
  order_.draw_rows(std::nullopt, [&](std::size_t index) {
    const Entry& entry = entries_[index];
    ImGui::TableNextColumn();
    if (row(entry.name == name_)) clicked = entry;
    landmark("browser", entry.name);
    if (!entry.is_folder && entry.name == name_ && ImGui::IsItemHovered()) {
      twice = ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
    }
    elided(entry.is_folder ? entry.name + "/" : entry.name, entry.is_folder ? palette().accent : 0);
    ImGui::TableNextColumn();
    muted(entry.is_folder ? "" : format_bytes(entry.bytes));
  });
  ImGui::EndTable();
  if (clicked && clicked->is_folder) {
    enter(folder_ / clicked->name);
  } else if (clicked) {
    name_ = clicked->name;
  }
  return twice;
}

std::optional<fs::path> FileBrowser::accept() {
  const fs::path path = (folder_ / expand_home(name_)).lexically_normal();
  std::error_code error;
  focus_name_ = true;
  if (fs::is_directory(path, error)) {
    enter(path);
    return std::nullopt;
  }
  const bool exists = fs::exists(path, error);
  if (!writing_ && !exists) {
    problem_ = fmt::format("There is no {}.", path.string());
    return std::nullopt;
  }
  if (writing_ && exists && std::exchange(warned_about_, path) != path) {
    problem_ = fmt::format("{} exists. Save again to replace it.", path.filename().string());
    return std::nullopt;
  }
  return path;
}

std::optional<fs::path> FileBrowser::draw() {
  if (std::exchange(opening_, false)) ImGui::OpenPopup(popup_id);
  if (!begin_dialog(popup_id, title_, {46, 32})) return std::nullopt;
  draw_breadcrumbs();
  ImGui::BeginChild("listing", {0, -ImGui::GetFrameHeightWithSpacing() - ImGui::GetTextLineHeightWithSpacing()});
  bool accepted = draw_entries();
  ImGui::EndChild();
  elided(problem_, palette().warning);

  if (std::exchange(focus_name_, false)) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(-em(11));
  constexpr auto flags = ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll;
  accepted |= ImGui::InputTextWithHint("##name", "A name or a path", &name_, flags);
  ImGui::SameLine();
  accepted |= ImGui::Button(writing_ ? "Save" : "Open", {em(5), 0});
  landmark("browser", "accept");
  ImGui::SameLine();
  const bool cancelled = ImGui::Button("Cancel", {-1, 0});

  const auto choice = accepted ? accept() : std::nullopt;
  end_dialog(choice || cancelled);
  return choice;
}

}  // namespace dimscope
