#include "views/panels/table.hpp"

#include <imgui_internal.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "views/panels/widgets.hpp"

namespace dimscope {
namespace {

void reveal_last_item() {
  const float top = ImGui::GetItemRectMin().y - ImGui::GetWindowPos().y;
  const float header = ImGui::GetCurrentTable() != nullptr ? em() : 0;
  if (top < header || top + em() > ImGui::GetWindowHeight()) ImGui::SetScrollFromPosY(top);
}

/// The row that a key moves to, or -1. `current` is -1 where there is none.
int row_for_keys(int current, int count) {
  const int page = std::max(1, static_cast<int>(ImGui::GetWindowHeight() / ImGui::GetTextLineHeightWithSpacing()) - 2);
  const std::pair<ImGuiKey, int> moves[] = {{ImGuiKey_DownArrow, 1},  {ImGuiKey_UpArrow, -1}, {ImGuiKey_PageDown, page},
                                            {ImGuiKey_PageUp, -page}, {ImGuiKey_End, count},  {ImGuiKey_Home, -count}};
  for (const auto& [key, by] : moves) {
    if (count > 0 && takes_key(key)) return std::clamp(current + by, 0, count - 1);
  }
  return -1;
}

bool comes_before(const SortKey& a, const SortKey& b) {
  const auto rank = [](const SortKey& key) { return std::isnan(key.number) ? HUGE_VAL : key.number; };
  return rank(a) != rank(b) ? rank(a) < rank(b) : a.text < b.text;
}

}  // namespace

bool begin_table(const char* id, const std::vector<Column>& columns) {
  constexpr auto flags = ImGuiTableFlags_Sortable | ImGuiTableFlags_SortTristate | ImGuiTableFlags_ScrollY |
                         ImGuiTableFlags_RowBg | ImGuiTableFlags_Resizable | ImGuiTableFlags_Hideable |
                         ImGuiTableFlags_NoBordersInBody | ImGuiTableFlags_PadOuterX;
  if (!ImGui::BeginTable(id, static_cast<int>(columns.size()), flags)) return false;
  for (const Column& column : columns) {
    const bool fixed = column.width > 0;
    const auto sizing = fixed ? ImGuiTableColumnFlags_WidthFixed : ImGuiTableColumnFlags_WidthStretch;
    ImGui::TableSetupColumn(column.title, column.flags | sizing, fixed ? em(column.width) : -column.width);
  }
  ImGui::TableSetupScrollFreeze(0, 1);
  ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
  for (const Column& column : columns) {
    if (!ImGui::TableNextColumn()) continue;
    ImGui::TableHeader(column.title);
    landmark("column", column.title);
  }
  return true;
}

void visible_rows(std::size_t count, std::optional<std::size_t> current, const std::function<void(std::size_t)>& draw) {
  const int wanted = current && *current < count ? static_cast<int>(*current) : -1;
  int& revealed = *ImGui::GetStateStorage()->GetIntRef(ImGui::GetID("revealed"), -1);
  const bool scrolls = std::exchange(revealed, wanted) != wanted && wanted >= 0;
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(count));
  if (scrolls) clipper.IncludeItemByIndex(wanted);
  const int pressed = row_for_keys(wanted, static_cast<int>(count));
  if (pressed >= 0) clipper.IncludeItemByIndex(pressed);
  while (clipper.Step()) {
    for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index) {
      const auto id = Scoped::id(index);
      if (index == pressed) press_next_row();
      draw(index);
      if (scrolls && index == wanted) reveal_last_item();
    }
  }
}

std::optional<Sorting> chosen_sorting() {
  const ImGuiTableSortSpecs* specs = ImGui::TableGetSortSpecs();
  if (specs == nullptr || specs->SpecsCount == 0) return std::nullopt;
  return Sorting{specs->Specs->ColumnIndex, specs->Specs->SortDirection == ImGuiSortDirection_Descending};
}

void RowOrder::update(std::size_t count, const std::shared_ptr<const void>& source, const KeyOf& key_of) {
  const std::optional<Sorting> sorting = chosen_sorting();
  if (sorting == sorting_ && count == rows_.size() && source == source_.lock()) return;
  sorting_ = sorting;
  source_ = source;
  rows_.resize(count);
  std::iota(rows_.begin(), rows_.end(), 0);
  if (!sorting) return;

  const std::string_view column = ImGui::TableGetColumnName(sorting->column);
  std::vector<SortKey> keys(count);
  for (const std::size_t row : rows_) keys[row] = key_of(row, column);
  std::ranges::stable_sort(rows_, [&](std::size_t a, std::size_t b) {
    return sorting->descending ? comes_before(keys[b], keys[a]) : comes_before(keys[a], keys[b]);
  });
}

std::size_t RowOrder::next_to(std::optional<std::size_t> row, int by) const {
  const std::optional<std::size_t> place = row ? place_of(rows_, *row) : std::nullopt;
  return rows_[place ? std::clamp<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(*place) + by, 0, std::ssize(rows_) - 1)
                     : 0];
}

void RowOrder::draw_rows(std::optional<std::size_t> current, const std::function<void(std::size_t)>& draw) const {
  if (current && is_sorted()) current = place_of(rows_, *current);
  visible_rows(rows_.size(), current, [&](std::size_t place) { draw(rows_[place]); });
}

}  // namespace dimscope
