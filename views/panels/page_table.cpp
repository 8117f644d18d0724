#include "views/panels/page_table.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "views/panels/controls.hpp"
#include "views/state/navigation.hpp"

namespace dimscope {
namespace {

constexpr std::size_t measured_rows = 40;

/// Each is as wide as its first rows need, and the last takes what is left.
std::vector<Column> columns_of(const page::Table& table) {
  const float widest = std::max(ImGui::GetContentRegionAvail().x / em() * 0.3F, 8.0F);
  std::vector<Column> columns;
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    float width = width_of(table.header[column]) + em();
    for (const auto& row : table.rows | std::views::take(measured_rows)) {
      width = std::max(width, width_of(row[column].text));
    }
    columns.push_back({table.header[column].c_str(), std::min(width / em() + 0.6F, widest)});
  }
  columns.back().width = -1;
  return columns;
}

void go_to(const Frame& frame, const page::Spot& spot) {
  const std::optional<StepId> step_id = frame.subject().step_labelled(spot.step);
  const Node* node = step_id ? frame.subject().graph(*step_id)->find(spot.node) : nullptr;
  if (node == nullptr) return;
  frame.actions.edit([place = NodeRef{*step_id, node->id}](AppState& state) {
    go_to_step(state, place.step_id);
    show_node(state, place);
  });
}

const page::Spot* spot_in(const std::vector<page::Cell>& cells) {
  const auto found = std::ranges::find_if(cells, [](const page::Cell& cell) { return cell.spot.has_value(); });
  return found == cells.end() ? nullptr : &*found->spot;
}

void draw_row(const Frame& frame, const std::vector<page::Cell>& cells, bool is_selected) {
  for (const page::Cell& cell : cells) {
    const bool is_first = &cell == &cells.front();
    if (!ImGui::TableNextColumn() && !is_first) continue;
    if (is_first && row(is_selected) && spot_in(cells) != nullptr) go_to(frame, *spot_in(cells));
    elided(cell.text, cell.spot ? palette().accent : colour_of(cell.tone));
    if (cell.spot) landmark("row", cell.text);
  }
}

}  // namespace

void draw_table(const Frame& frame, const page::Table& table, RowOrder& order,
                const std::shared_ptr<const void>& source) {
  if (!begin_table("table", columns_of(table))) return;
  order.update(table.rows.size(), source, [&](std::size_t index, std::string_view title) {
    const page::Cell& cell = table.rows[index][*place_of(table.header, title)];
    return cell.number ? SortKey{*cell.number} : SortKey{.text = cell.text};
  });
  const Located selected = frame.state.selected();
  const auto name_in = [](const std::vector<page::Cell>& cells) {
    return spot_in(cells) != nullptr ? std::string_view(spot_in(cells)->node) : "";
  };
  const auto current = selected ? place_of(table.rows, selected.node->name, name_in) : std::nullopt;
  order.draw_rows(current, [&](std::size_t index) { draw_row(frame, table.rows[index], index == current); });
  ImGui::EndTable();
}

ImU32 colour_of(page::Tone tone) {
  const ImU32 colours[] = {0, palette().good, palette().warning, palette().error};
  return colours[std::to_underlying(tone)];
}

}  // namespace dimscope
