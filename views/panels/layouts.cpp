#include <fmt/ranges.h>
#include <imgui_internal.h>

#include <algorithm>

#include "model/base/text.hpp"
#include "views/layout/node_result.hpp"
#include "views/panels/controls.hpp"
#include "views/state/navigation.hpp"

namespace dimscope {
namespace {

constexpr int leading_columns = 2;

ImU32 fill_for(const DimOrder& order) {
  return blend(palette().panel, colour_of_order(order), is_contiguous_order(order) ? 0.16F : 0.62F);
}

std::string digits_of(const DimOrder& order) { return fmt::format("{}", fmt::join(order, "")); }

class LayoutTable {
 public:
  LayoutTable(const Frame& frame, const LayoutMap& map) : frame_(frame), map_(map) {
    const auto here = std::ranges::upper_bound(map.columns, frame.state.step_id);
    current_ = here == map.columns.begin() ? 0 : here - map.columns.begin() - 1;
  }

  void draw() {
    const bool shows_all = frame_.state.shows_all_layouts || map_.notable_rows.empty();
    const std::size_t count = shows_all ? map_.rows.size() : map_.notable_rows.size();
    const auto row_at = [&](std::size_t place) -> const LayoutMap::Row& {
      return map_.rows[shows_all ? place : map_.notable_rows[place]];
    };
    std::optional<std::size_t> current;
    for (std::size_t place = 0; place < count && selected_ && !current; ++place) {
      if (row_at(place).node->id == *selected_) current = place;
    }
    const auto padding = Scoped::style(ImGuiStyleVar_CellPadding, {0, em(0.13F)});
    if (!begin()) return;
    visible_rows(count, current, [&](std::size_t place) { draw_row(row_at(place), place == current); });
    if (current) follow_keys(row_at(*current));
    ImGui::EndTable();
  }

 private:
  [[nodiscard]] bool begin() const {
    constexpr std::size_t longest_title = 28;
    constexpr auto flags = ImGuiTableFlags_ScrollX | ImGuiTableFlags_ScrollY | ImGuiTableFlags_SizingFixedFit |
                           ImGuiTableFlags_NoPadInnerX;
    const auto count = static_cast<float>(map_.columns.size());
    const float room = ImGui::GetContentRegionAvail().x;
    const float names = std::clamp(room * 0.28F, em(11), em(22));
    const float width = std::clamp((room - names - em(16.5F)) / count, em(2.3F), em(count == 1 ? 14 : 4));
    if (!ImGui::BeginTable("layouts", leading_columns + static_cast<int>(count), flags)) return false;
    ImGui::TableSetupColumn("Node", ImGuiTableColumnFlags_WidthFixed, names);
    ImGui::TableSetupColumn("Sizes", ImGuiTableColumnFlags_WidthFixed, em(7.5F));
    for (const StepId step_id : map_.columns) {
      const std::string& label = frame_.subject().label(step_id);
      const std::string title = label.size() > longest_title ? label.substr(0, longest_title - 1) + "…" : label;
      ImGui::TableSetupColumn(title.c_str(), count > 1 ? ImGuiTableColumnFlags_AngledHeader : 0, width);
    }
    ImGui::TableSetupScrollFreeze(leading_columns, 1);
    if (count == 1) {
      ImGui::TableHeadersRow();
      return true;
    }
    const auto font = Scoped::font(nullptr, 0.9F);
    ImGui::TableAngledHeadersRow();
    return true;
  }

  void draw_row(const LayoutMap::Row& entry, bool is_selected) const {
    ImGui::TableNextRow();
    ImGui::TableNextColumn();
    // A click on a cell follows this one's, and so has the last word.
    if (row(is_selected)) show(entry, entry.cells[current_].order() != 0 ? current_ : last_column_of(entry));
    landmark("layout", entry.node->name);
    const Finding* finding = entry.finding ? &frame_.state.diagnosis->findings[*entry.finding] : nullptr;
    if (finding == nullptr) {
      elided_name(entry.node->name, 0, em(0.5F));
    } else {
      elided_name(fmt::format("{} {}", symbol_of(finding->severity), entry.node->name), colour_of(finding->severity),
                  em(0.5F));
    }
    if (ImGui::TableNextColumn()) elided(format_sizes(result_of(*entry.node)->sizes), palette().muted);
    for (std::size_t column = 0; column < map_.columns.size(); ++column) {
      if (ImGui::TableNextColumn() && entry.cells[column].order() != 0) draw_cell(entry, column, is_selected);
    }
  }

  void draw_cell(const LayoutMap::Row& entry, std::size_t column, bool is_selected) const {
    const LayoutMap::Cell cell = entry.cells[column];
    const LayoutMap::Cell earlier = column == 0 ? LayoutMap::Cell{} : entry.cells[column - 1];
    ImRect box = ImGui::TableGetCellBgRect(ImGui::GetCurrentTable(), leading_columns + static_cast<int>(column));
    box.Max.y -= 1;
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    const DimOrder& order = map_.orders[cell.order()];
    canvas.AddRectFilled(box.Min, box.Max, fill_for(order));
    if (cell.is_split()) canvas.AddTriangleFilled(box.Min, box.GetTR(), box.GetBL(), fill_for(map_.orders[cell.val]));
    const bool is_other = cell.order() != earlier.order();
    if (is_other && earlier.order() != 0) {
      canvas.AddRectFilled(box.Min, {box.Min.x + em(0.2F), box.Max.y}, palette().text);
    }
    if (is_other || cell.is_split()) {
      const std::string label = cell.is_split()            ? "≠"
                                : map_.columns.size() == 1 ? describe_order(order)
                                                           : digits_of(order);
      canvas.AddText(nullptr, em(0.87F), {box.Min.x + em(0.3F), box.Min.y + em(0.17F)}, ink_on(fill_for(order)),
                     label.c_str());
    }
    if (is_selected && column == current_) canvas.AddRect(box.Min, box.Max, palette().accent, 0, 0, em(0.14F));
    if (ImGui::GetIO().UserData != nullptr) {
      landmark_at("cell", fmt::format("{}.{}", entry.node->name, frame_.subject().label(map_.columns[column])),
                  box.GetCenter());
    }
    if (ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem) &&
        ImGui::IsMouseHoveringRect(box.Min, box.Max)) {
      point_at(entry, column);
    }
  }

  void point_at(const LayoutMap::Row& entry, std::size_t column) const {
    const LayoutMap::Cell cell = entry.cells[column];
    std::string words = fmt::format("{} at {}", entry.node->name, frame_.subject().label(map_.columns[column]));
    if (cell.val != 0) words += "\nval " + describe_order(map_.orders[cell.val]);
    if (cell.spec != 0) words += "\nspec " + describe_order(map_.orders[cell.spec]);
    ImGui::SetTooltip("%s", words.c_str());
    if (ImGui::IsMouseReleased(ImGuiMouseButton_Left)) show(entry, column);
  }

  void follow_keys(const LayoutMap::Row& entry) const {
    if (current_ > 0 && takes_key(ImGuiKey_LeftArrow)) show(entry, current_ - 1);
    if (current_ + 1 < map_.columns.size() && takes_key(ImGuiKey_RightArrow)) show(entry, current_ + 1);
  }

  static std::size_t last_column_of(const LayoutMap::Row& entry) {
    const auto has_order = [](const LayoutMap::Cell& cell) { return cell.order() != 0; };
    const auto last = std::ranges::find_last_if(entry.cells, has_order);
    return last.empty() ? 0 : last.begin() - entry.cells.begin();
  }

  void show(const LayoutMap::Row& entry, std::size_t column) const {
    if (entry.cells[column].order() == 0) return;
    frame_.actions.edit(
        [node = NodeRef{map_.columns[column], entry.node->id}, finding = entry.finding](AppState& state) {
          go_to_step(state, node.step_id);
          show_node(state, node);
          if (finding) state.finding = finding;
        });
  }

  const Frame& frame_;
  const LayoutMap& map_;
  std::size_t current_ = 0;  ///< The column.
  std::optional<NodeId> selected_ = selected_node();

  [[nodiscard]] std::optional<NodeId> selected_node() const {
    if (!frame_.state.selection) return std::nullopt;
    const Located here =
        frame_.subject().follow(*frame_.state.selection, std::min(frame_.state.step_id, map_.columns.back()));
    return here ? std::optional(here.node->id) : std::nullopt;
  }
};

void draw_key(const char* name, const DimOrder& order) {
  same_line_if_fits(width_of(name) + em(2));
  const ImVec2 at = ImGui::GetCursorScreenPos();
  ImGui::GetWindowDrawList()->AddRectFilled({at.x, at.y + em(0.3F)}, {at.x + em(), at.y + em(1.3F)}, fill_for(order));
  ImGui::Dummy({em(0.8F), em()});
  ImGui::SameLine();
  muted(name);
}

}  // namespace

void draw_layouts(const Frame& frame) {
  if (!frame.state.layouts) return;
  const LayoutMap& map = *frame.state.layouts;
  if (map.rows.empty()) return empty_state("No tensors", "This graph has no node with a val or a spec.");
  if (map.notable_rows.empty()) {
    ImGui::AlignTextToFramePadding();
    text(fmt::format("No layout changes in {}.", counted(map.rows.size(), "tensor")));
  } else {
    command_button(frame, "layouts.all", "All rows");
    ImGui::SameLine();
    text(fmt::format("Changed or at fault: {} of {}.", map.notable_rows.size(), counted(map.rows.size(), "tensor")));
  }
  draw_key("contiguous", {0, 1, 2, 3});
  draw_key("channels-last", {0, 2, 3, 1});
  draw_key("other", {1, 0});
  same_line_if_fits(em(12));
  muted("≠ val differs from spec");
  LayoutTable(frame, map).draw();
}

}  // namespace dimscope
