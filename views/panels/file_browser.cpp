#include "views/panels/file_browser.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <tuple>
#include <utility>

#include "model/base/text.hpp"
#include "views/panels/widgets.hpp"
#include "views/state/search.hpp"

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
  name_ = suggestion_;
  warned_about_.clear();
  focus_name_ = true;
  list(folder_);
}

void FileBrowser::list(const fs::path& folder) {
  std::error_code error;
  listed_ = folder;
  entries_.clear();
  for (fs::directory_iterator item(folder, error), end; !error && item != end; item.increment(error)) {
    Entry entry{item->path().filename()};
    if (entry.name.starts_with('.')) continue;
    std::error_code vanished;
    entry.is_folder = item->is_directory(vanished);
    if (item->is_regular_file(vanished)) entry.bytes = item->file_size(vanished);
    entries_.push_back(std::move(entry));
  }
  problem_ = error ? fmt::format("{}: {}", folder.string(), error.message()) : "";
  std::ranges::sort(entries_, [](const Entry& a, const Entry& b) {
    return std::tie(b.is_folder, a.name) < std::tie(a.is_folder, b.name);
  });
  shown_ = entries_;
  order_ = {};
  highlighted_.reset();
}

void FileBrowser::follow_typing() {
  const fs::path typed = folder_ / expand_home(name_);
  if (typed.parent_path() != listed_) list(typed.parent_path());
  const std::string part = typed.filename();
  shown_ = entries_;
  std::erase_if(shown_, [&](const Entry& entry) { return !contains_ignoring_case(entry.name, part); });
  std::ranges::stable_partition(shown_, [&](const Entry& entry) { return entry.name.starts_with(part); });
  order_ = {};
  highlighted_.reset();
}

std::string FileBrowser::completed() const {
  const std::size_t start = name_.rfind('/') + 1;
  const std::string part = name_.substr(start);
  std::vector<std::string> names;
  for (const auto& [index, entry] : std::views::enumerate(shown_)) {
    const bool fits =
        highlighted_ ? std::cmp_equal(index, *highlighted_) : entry.name.starts_with(part) || shown_.size() == 1;
    if (fits) names.push_back(entry.is_folder ? entry.name + "/" : entry.name);
  }
  if (names.empty()) return name_;
  std::string common = names.front();
  for (const std::string& name : names) common.erase(std::ranges::mismatch(common, name).in1, common.end());
  return name_.substr(0, start) + common;
}

void FileBrowser::follow_arrows() {
  if (shown_.empty()) return;
  const bool is_down = ImGui::IsKeyPressed(ImGuiKey_DownArrow);
  if (is_down || ImGui::IsKeyPressed(ImGuiKey_UpArrow)) highlighted_ = order_.next_to(highlighted_, is_down ? 1 : -1);
}

bool FileBrowser::draw_name_field() {
  constexpr auto flags =
      ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll | ImGuiInputTextFlags_CallbackCompletion;
  const auto complete = [](ImGuiInputTextCallbackData* field) {
    const std::string whole = static_cast<const FileBrowser*>(field->UserData)->completed();
    field->DeleteChars(0, field->BufTextLen);
    field->InsertChars(0, whole.c_str());
    return 0;
  };
  const std::string before = name_;
  const bool is_entered =
      ImGui::InputTextWithHint("##name", "Type to filter. Tab completes a path", &name_, flags, complete, this);
  if (name_ != before) follow_typing();
  if (is_entered && (highlighted_ || (!writing_ && shown_.size() == 1 && !name_.ends_with('/') && !name_.empty()))) {
    name_ = completed();
  }
  return is_entered;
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
  order_.update(shown_.size(), nullptr, [&](std::size_t index, std::string_view column) {
    return SortKey{column == "Size" ? static_cast<double>(shown_[index].bytes) : 0, shown_[index].name};
  });
  std::optional<Entry> clicked;
  bool twice = false;
  follow_arrows();
  order_.draw_rows(highlighted_, [&](std::size_t index) {
    const Entry& entry = shown_[index];
    ImGui::TableNextColumn();
    if (row(index == highlighted_)) std::tie(clicked, highlighted_) = std::pair(entry, index);
    landmark("browser", entry.name);
    if (!entry.is_folder && index == highlighted_ && ImGui::IsItemHovered()) {
      twice = ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
    }
    elided(entry.is_folder ? entry.name + "/" : entry.name, entry.is_folder ? palette().accent : 0);
    ImGui::TableNextColumn();
    muted(entry.is_folder ? "" : format_bytes(entry.bytes));
  });
  ImGui::EndTable();
  if (clicked && clicked->is_folder) {
    enter(listed_ / clicked->name);
  } else if (clicked) {
    folder_ = listed_;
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
  accepted |= draw_name_field();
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
