#include "views/panels/tensor_plots.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "runtime/compare.hpp"
#include "views/panels/widgets.hpp"

namespace dimscope {
namespace {

constexpr std::size_t difference_pane = 2;
/// Along each side of a picture, which is sampled if it has more.
constexpr std::int64_t most_cells = 96;

std::string number_text(double value, DType dtype) {
  if (!is_floating(dtype) && !is_complex(dtype) && std::abs(value) < 1e8) return fmt::format("{:.0f}", value);
  const bool is_plain = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e4);
  return is_plain ? fmt::format("{:.4g}", value) : fmt::format("{:.1e}", value);
}

bool differs_at(const TensorView& view, std::int64_t offset) {
  if (!view.differs || view.panes.size() <= difference_pane) return false;
  const TensorPane& reference = view.panes[1];
  const double scale =
      std::abs(reference.at(offset)) + std::abs(reference.statistics.mean) + reference.statistics.deviation;
  return !(std::abs(view.panes[difference_pane].at(offset)) <= rounding_tolerance(reference.array.dtype) * scale);
}

void describe_element(const TensorView& view, std::size_t pane, std::int64_t offset) {
  const Dims& sizes = view.panes[pane].array.sizes;
  const Array& stored = view.panes[pane == difference_pane ? 0 : pane].array;
  const Dims index = index_at(sizes, contiguous_order(sizes.size()), offset);
  std::string words =
      fmt::format("{}, element {} in memory", format_sizes(index), position_of(sizes, stored.dim_order, index));
  for (const TensorPane& each : view.panes) {
    if (each.array.sizes == sizes) words += fmt::format("\n{}: {:.9g}", each.title, each.at(offset));
  }
  ImGui::SetTooltip("%s", words.c_str());
}

/// Where a value lies from 0 to 1. The two runs share a scale, so that their pictures can be compared.
float share_of(const TensorView& view, std::size_t pane, double value) {
  const Statistics& own = view.panes[pane].statistics;
  if (pane == difference_pane) return static_cast<float>(std::abs(value) / std::max({-own.least, own.most, 1e-300}));
  const Statistics& scale = view.panes[std::min<std::size_t>(1, view.panes.size() - 1)].statistics;
  return scale.most > scale.least ? static_cast<float>((value - scale.least) / (scale.most - scale.least)) : 0.5F;
}

/// Fills the window with a picture of `rows` by `columns`, and returns the cell under the pointer.
template <class Colour>
std::optional<std::pair<std::int64_t, std::int64_t>> draw_picture(std::int64_t rows, std::int64_t columns,
                                                                  Colour colour_at) {
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const float cell = std::min({room.x / static_cast<float>(columns), room.y / static_cast<float>(rows), em(3)});
  // A long vector would be a hairline.
  const ImVec2 size{std::max(cell * static_cast<float>(columns), em()),
                    std::max(cell * static_cast<float>(rows), em())};
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const std::int64_t down = std::min(rows, most_cells);
  const std::int64_t across = std::min(columns, most_cells * most_cells / std::max(down, most_cells / 4));
  const auto point = [&](std::int64_t row, std::int64_t column) {
    return ImVec2{corner.x + size.x * static_cast<float>(column) / static_cast<float>(across),
                  corner.y + size.y * static_cast<float>(row) / static_cast<float>(down)};
  };
  for (std::int64_t row = 0; row < down; ++row) {
    for (std::int64_t column = 0; column < across; ++column) {
      const ImU32 colour = colour_at(row * rows / down, column * columns / across);
      ImGui::GetWindowDrawList()->AddRectFilled(point(row, column), point(row + 1, column + 1), colour);
    }
  }
  ImGui::Dummy(size);
  landmark("tensor", "picture");
  if (!ImGui::IsItemHovered()) return std::nullopt;
  const auto cell_at = [](float share, std::int64_t count) {
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(share * static_cast<float>(count)), 0, count - 1);
  };
  const ImVec2 pointer = ImGui::GetMousePos();
  return std::pair{cell_at((pointer.y - corner.y) / size.y, rows), cell_at((pointer.x - corner.x) / size.x, columns)};
}

/// Makes the panes scroll as one, led by the one under the pointer.
void share_scrolling(std::size_t pane, TensorViewport& viewport) {
  if (ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem)) viewport.leader = pane;
  if (viewport.leader == pane) {
    viewport.scroll_x = ImGui::GetScrollX();
    viewport.scroll_y = ImGui::GetScrollY();
  } else {
    ImGui::SetScrollX(viewport.scroll_x);
    ImGui::SetScrollY(viewport.scroll_y);
  }
}

}  // namespace

void draw_grid(const TensorView& view, std::size_t pane, DimsView order, TensorViewport& viewport) {
  const TensorPane& shown = view.panes[pane];
  const Plane plane(shown.array.sizes, order, viewport.outer);
  const auto font = Scoped::font(mono_font(), 0.93F);
  const ImVec2 cell{width_of("-0.001234 "), em(1.15F)};
  const float gutter = width_of(std::to_string(plane.rows)) + em(0.5F);
  share_scrolling(pane, viewport);
  const ImVec2 origin = ImGui::GetWindowPos();
  const std::int64_t first_row = std::lround(ImGui::GetScrollY() / cell.y);
  const std::int64_t first_column = std::lround(ImGui::GetScrollX() / cell.x);
  const std::int64_t rows =
      std::min(plane.rows - first_row, static_cast<std::int64_t>(ImGui::GetWindowHeight() / cell.y));
  const std::int64_t columns = std::min(
      plane.columns - first_column, static_cast<std::int64_t>((ImGui::GetWindowWidth() - gutter - em(0.5F)) / cell.x));
  ImGui::Dummy({gutter + cell.x * static_cast<float>(plane.columns + 1), cell.y * static_cast<float>(plane.rows + 2)});
  landmark("tensor", "grid");

  ImDrawList& canvas = *ImGui::GetWindowDrawList();
  const auto put = [&](float right, float top, ImU32 colour, const std::string& words) {
    canvas.AddText({right - width_of(words) - em(0.25F), top}, colour, words.c_str());
  };
  for (std::int64_t row = 0; row < rows; ++row) {
    const float top = origin.y + cell.y * static_cast<float>(row + 1);
    put(origin.x + gutter, top, palette().muted, std::to_string(first_row + row));
    for (std::int64_t column = 0; column < columns; ++column) {
      const ImVec2 low{origin.x + gutter + cell.x * static_cast<float>(column), top};
      const ImVec2 high{low.x + cell.x, top + cell.y};
      if (row == 0) put(high.x, origin.y, palette().muted, std::to_string(first_column + column));
      const std::int64_t offset = plane.offset(first_row + row, first_column + column);
      const bool is_wrong = pane != 1 && (differs_at(view, offset) || !std::isfinite(shown.at(offset)));
      if (is_wrong) canvas.AddRectFilled({low.x + 1, low.y}, {high.x, high.y - 1}, with_alpha(palette().error, 0.16F));
      put(high.x, top, is_wrong ? palette().error : palette().text, number_text(shown.at(offset), shown.array.dtype));
      if (ImGui::IsWindowHovered() && ImGui::IsMouseHoveringRect(low, high)) describe_element(view, pane, offset);
    }
  }
}

void draw_heat_map(const TensorView& view, std::size_t pane, DimsView order, const TensorViewport& viewport) {
  const TensorPane& shown = view.panes[pane];
  const Plane plane(shown.array.sizes, order, viewport.outer);
  const auto hovered = draw_picture(plane.rows, plane.columns, [&](std::int64_t row, std::int64_t column) {
    const double value = shown.at(plane.offset(row, column));
    return std::isfinite(value) ? heat_colour(share_of(view, pane, value)) : palette().error;
  });
  if (hovered) describe_element(view, pane, plane.offset(hovered->first, hovered->second));
}

void draw_image(const TensorView& view, std::size_t pane, const TensorViewport& viewport) {
  const TensorPane& shown = view.panes[pane];
  const Dims& sizes = shown.array.sizes;
  const DimOrder logical = contiguous_order(sizes.size());
  const DimOrder& stored = view.panes[pane == difference_pane ? 0 : pane].array.dim_order;
  const Plane plane(sizes, logical, viewport.outer);
  const std::int64_t area = plane.rows * plane.columns;
  const std::int64_t channels = sizes.size() < 3 ? 1 : sizes[sizes.size() - 3];
  const std::int64_t first_channel = plane.start / area % channels;
  const Dims strides = contiguous_strides(sizes);
  const auto logical_offset = [&](std::int64_t offset) {
    if (!viewport.in_memory_order) return offset;
    std::int64_t found = 0;
    for (std::size_t place = stored.size(); place-- > 0; offset /= sizes[stored[place]]) {
      found += offset % sizes[stored[place]] * strides[stored[place]];
    }
    return found;
  };
  const auto hovered = draw_picture(plane.rows, plane.columns, [&](std::int64_t row, std::int64_t column) {
    const auto level = [&](std::int64_t band) {
      const std::int64_t channel = channels - first_channel < 3 ? 0 : band;
      const float share = share_of(view, pane, shown.at(logical_offset(plane.offset(row, column) + channel * area)));
      return std::isnan(share) ? 0 : share;
    };
    return ImGui::ColorConvertFloat4ToU32({level(0), level(1), level(2), 1});
  });
  if (hovered) describe_element(view, pane, logical_offset(plane.offset(hovered->first, hovered->second)));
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

void draw_layouts(DimsView sizes, DimsView first, DimsView second) {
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
