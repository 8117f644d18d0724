#include "views/panels/tensor_plots.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/base/text.hpp"
#include "views/panels/widgets.hpp"

namespace dimscope {
namespace {

std::string number_text(double value, DType dtype) {
  if (!is_floating(dtype) && !is_complex(dtype) && std::abs(value) < 1e8) return fmt::format("{:.0f}", value);
  const bool is_plain = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e4);
  return is_plain ? fmt::format("{:.4g}", value) : fmt::format("{:.1e}", value);
}

Dims logical_index(const TensorPane& pane, std::int64_t offset) {
  return index_at(pane.array.sizes, contiguous_order(pane.array.sizes.size()), offset);
}

std::int64_t logical_offset(const TensorPane& pane, DimsView index) {
  const Dims& sizes = pane.array.sizes;
  return position_of(sizes, contiguous_order(sizes.size()), nearest_index(sizes, index));
}

/// Describes the element under the pointer, and on a click shows it in the grid.
void point_at(const Frame& frame, const TensorView& view, std::size_t pane, std::int64_t offset) {
  const Dims& sizes = view.panes[pane].array.sizes;
  const Dims index = logical_index(view.panes[pane], offset);
  const std::int64_t position = position_of(sizes, view.stored(pane).dim_order, index);
  std::string words = fmt::format("{}, element {} in memory", format_sizes(index), position);
  for (const TensorPane& each : view.panes) {
    if (each.array.sizes == sizes) words += fmt::format("\n{}: {:.9g}", each.title, each.at(offset));
  }
  ImGui::SetTooltip("%s", words.c_str());
  if (!ImGui::IsMouseClicked(ImGuiMouseButton_Left)) return;
  frame.actions.edit([index](AppState& state) {
    state.tensor_look.element = index;
    if (state.tensor_look.is_picture()) state.cues.push_back(Cue::chosen_element);
    state.tensor_look.mode = TensorMode::grid;
  });
}

/// A plane as numbers, under and beside their indices. It scrolls by whole cells.
class Grid {
 public:
  Grid(const Frame& frame, std::size_t pane)
      : frame_(frame),
        view_(*frame.state.tensor),
        pane_(pane),
        order_(walking_order(view_, pane, frame.state.tensor_look)),
        element_(nearest_index(view_.panes[pane].array.sizes, frame.state.tensor_look.element)),
        plane_(view_.panes[pane].array.sizes, order_, element_) {}

  /// The scroll that brings the chosen element near the middle.
  [[nodiscard]] ImVec2 scroll_to_element() const {
    const auto index_along = [&](std::size_t from_end) {
      return order_.size() < from_end ? 0 : element_[order_[order_.size() - from_end]];
    };
    const auto scroll = [](std::int64_t index, std::int64_t fitting, float step) {
      return index < fitting ? 0 : step * static_cast<float>(index - fitting / 2);  // NOLINT(*-integer-division)
    };
    return {scroll(index_along(1), columns_, cell_.x), scroll(index_along(2), rows_, cell_.y)};
  }

  void draw() const {
    ImGui::Dummy({gutter_ + cell_.x * static_cast<float>(plane_.columns + (plane_.columns > columns_ ? 1 : 0)),
                  cell_.y * static_cast<float>(plane_.rows + (plane_.rows > rows_ ? 2 : 1))});
    landmark("tensor", "grid");
    const std::int64_t first_row = std::lround(ImGui::GetScrollY() / cell_.y);
    const std::int64_t first_column = std::lround(ImGui::GetScrollX() / cell_.x);
    const ImVec2 origin{ImGui::GetWindowPos().x + gutter_, ImGui::GetWindowPos().y};
    for (std::int64_t row = 0; row < std::min(rows_, plane_.rows - first_row); ++row) {
      const float top = origin.y + cell_.y * static_cast<float>(row + 1);
      write({origin.x, top}, std::to_string(first_row + row), palette().muted);
      for (std::int64_t column = 0; column < std::min(columns_, plane_.columns - first_column); ++column) {
        const float left = origin.x + cell_.x * static_cast<float>(column);
        if (row == 0) write({left + cell_.x, origin.y}, std::to_string(first_column + column), palette().muted);
        draw_cell({left, top}, plane_.offset(first_row + row, first_column + column));
      }
    }
  }

 private:
  static void write(ImVec2 top_right, const std::string& words, ImU32 colour) {
    const ImVec2 start{top_right.x - width_of(words) - em(0.25F), top_right.y};
    ImGui::GetWindowDrawList()->AddText(start, colour, words.c_str());
  }

  static std::int64_t fitting(float room, float step) {
    return static_cast<std::int64_t>((room - ImGui::GetStyle().ScrollbarSize) / step);
  }

  void draw_cell(ImVec2 low, std::int64_t offset) const {
    const TensorPane& shown = view_.panes[pane_];
    const ImVec2 high{low.x + cell_.x - 1, low.y + cell_.y - 1};
    const bool is_wrong =
        pane_ != TensorView::reference_pane && (view_.differs_at(offset) || !std::isfinite(shown.at(offset)));
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    if (is_wrong) canvas.AddRectFilled(low, high, with_alpha(palette().error, 0.16F));
    if (offset == chosen_offset_) {
      canvas.AddRect(low, high, palette().accent);
      landmark("element", format_sizes(element_));
    }
    const std::string number = number_text(shown.at(offset), shown.array.dtype);
    write({high.x, low.y}, number, is_wrong ? palette().error : palette().text);
    if (ImGui::IsWindowHovered() && ImGui::IsMouseHoveringRect(low, high)) point_at(frame_, view_, pane_, offset);
  }

  const Frame& frame_;
  const TensorView& view_;
  std::size_t pane_;
  DimOrder order_;
  Dims element_;
  Plane plane_;
  std::int64_t chosen_offset_ = logical_offset(view_.panes[pane_], element_);
  ImVec2 cell_{width_of("-0.001234 "), em(1.15F)};
  float gutter_ = width_of(std::to_string(plane_.rows)) + em(0.5F);
  // As many as the window has room for.
  std::int64_t rows_ = fitting(ImGui::GetWindowHeight(), cell_.y) - 1;
  std::int64_t columns_ = fitting(ImGui::GetWindowWidth() - gutter_, cell_.x);
};

/// Square cells, but a long vector is kept from being a hairline.
ImVec2 size_on_screen(const TensorPicture& picture) {
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const auto columns = static_cast<float>(picture.plane_columns);
  const auto rows = static_cast<float>(picture.plane_rows);
  const float side = std::min({room.x / columns, room.y / rows, em(3)});
  return {std::max(side * columns, em()), std::max(side * rows, em())};
}

ImU32 colour_of_cell(const TensorPicture::Cell& cell, TensorMode mode) {
  const auto [red, green, blue] = cell.levels;
  if (std::isnan(red + green + blue)) return palette().error;
  return mode == TensorMode::image ? ImGui::ColorConvertFloat4ToU32({red, green, blue, 1}) : heat_colour(red);
}

}  // namespace

void draw_grid(const Frame& frame, std::size_t pane, TensorViewport& viewport, bool reveals) {
  const auto font = Scoped::font(mono_font(), 0.93F);
  const Grid grid(frame, pane);
  // The panes scroll as one, led by the one under the pointer.
  if (ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem)) viewport.leader = pane;
  if (reveals) viewport.scroll = grid.scroll_to_element();
  if (viewport.leader == pane && !reveals) {
    viewport.scroll = {ImGui::GetScrollX(), ImGui::GetScrollY()};
  } else {
    ImGui::SetScrollX(viewport.scroll.x);
    ImGui::SetScrollY(viewport.scroll.y);
  }
  grid.draw();
}

void draw_picture(const Frame& frame, std::size_t pane) {
  constexpr float least_cell = 2;
  const auto& pictures = frame.state.pictures;
  if (!pictures || pictures->view != frame.state.tensor) return;
  const TensorView& view = *pictures->view;
  const ImVec2 size = size_on_screen(pictures->panes[pane]);
  const TensorPicture picture =
      pictures->panes[pane].shrunk(std::lround(size.y / least_cell), std::lround(size.x / least_cell));
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  ImGui::Dummy(size);
  landmark("tensor", "picture");
  const bool is_hovered = ImGui::IsItemHovered();

  const auto point = [&](std::int64_t row, std::int64_t column) {
    return ImVec2{corner.x + size.x * static_cast<float>(column) / static_cast<float>(picture.columns),
                  corner.y + size.y * static_cast<float>(row) / static_cast<float>(picture.rows)};
  };
  const std::int64_t worst = view.worst ? logical_offset(view.panes[pane], *view.worst) : -1;
  std::optional<ImVec2> worst_at;
  ImDrawList& canvas = *ImGui::GetWindowDrawList();
  for (const auto& [place, cell] : std::views::enumerate(picture.cells)) {
    const ImVec2 low = point(place / picture.columns, place % picture.columns);
    const ImVec2 high = point(place / picture.columns + 1, place % picture.columns + 1);
    canvas.AddRectFilled(low, high, colour_of_cell(cell, pictures->mode));
    if (cell.offset == worst) worst_at = {(low.x + high.x) / 2, (low.y + high.y) / 2};
    if (is_hovered && ImGui::IsMouseHoveringRect(low, high)) point_at(frame, view, pane, cell.offset);
  }
  if (!worst_at) return;
  canvas.AddCircle(*worst_at, em(0.5F), IM_COL32_BLACK, 0, em(0.25F));
  canvas.AddCircle(*worst_at, em(0.5F), IM_COL32_WHITE, 0, em(0.1F));
}

void draw_histogram(const Statistics& statistics, float width, float height) {
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float tallest = std::max(1.0F, std::ranges::max(statistics.histogram));
  const float step = width / static_cast<float>(statistics.histogram.size());
  float left = corner.x;
  for (const float count : statistics.histogram) {
    const float bar = count > 0 ? std::max(1.0F, height * count / tallest) : 0;
    ImGui::GetWindowDrawList()->AddRectFilled({left, corner.y + height - bar}, {left + step, corner.y + height},
                                              palette().accent);
    left += step;
  }
  ImGui::Dummy({width, height});
}

void draw_two_orders(DimsView sizes, DimsView first, DimsView second) {
  constexpr std::int64_t most_elements = 24;
  const std::size_t channel = sizes.size() > 2 ? 1 : 0;
  Dims small(sizes.size(), 1);
  small[channel] = std::clamp<std::int64_t>(sizes[channel], 1, 3);
  for (std::size_t dim = sizes.size(); dim-- > 0;) {
    if (dim != channel && sizes[dim] > 1 && element_count(small) * 2 <= most_elements) small[dim] = 2;
  }
  wrapped(fmt::format("The elements of a {} corner of the tensor as they follow each other in memory, each with its "
                      "index and coloured by dim {}.",
                      format_sizes(small), channel),
          palette().muted);

  const std::int64_t count = element_count(small);
  const auto font = Scoped::font(mono_font(), 0.93F);
  const ImVec2 cell{std::min(ImGui::GetContentRegionAvail().x / static_cast<float>(count), em(4.5F)), em(1.6F)};
  ImDrawList& canvas = *ImGui::GetWindowDrawList();
  const auto colour_of_index = [&](const Dims& index) {
    return heat_colour(0.2F + 0.38F * static_cast<float>(index[channel]));
  };

  text(describe_order(first), colour_of_order(first));
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float lower = corner.y + cell.y + em(2.2F);
  for (std::int64_t position = 0; position < count; ++position) {
    const Dims index = index_at(small, first, position);
    const std::string label = fmt::format("{}", fmt::join(index, ""));
    const ImU32 colour = colour_of_index(index);
    const ImVec2 above{corner.x + cell.x * static_cast<float>(position), corner.y};
    const ImVec2 below{corner.x + cell.x * static_cast<float>(position_of(small, second, index)), lower};
    canvas.AddLine({above.x + cell.x / 2, above.y + cell.y}, {below.x + cell.x / 2, below.y}, colour, em(0.1F));
    for (const ImVec2 at : {above, below}) {
      canvas.AddRectFilled(at, {at.x + cell.x - 2, at.y + cell.y}, colour, em(0.15F));
      if (width_of(label) + 2 > cell.x) continue;
      canvas.AddText({at.x + (cell.x - 2 - width_of(label)) / 2, at.y + em(0.3F)}, ink_on(colour), label.c_str());
    }
  }
  ImGui::Dummy({cell.x * static_cast<float>(count), lower + cell.y - corner.y});
  landmark("tensor", "layouts");
  text(describe_order(second) + (same_bytes(sizes, first, second) ? ": the same bytes" : ""), colour_of_order(second));
}

}  // namespace dimscope
