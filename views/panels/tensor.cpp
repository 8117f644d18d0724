#include <algorithm>

#include "model/text.hpp"
#include "views/panels/controls.hpp"
#include "views/panels/tensor_plots.hpp"

namespace dimscope {
namespace {

using Mode = TensorViewport::Mode;

DimOrder walking_order(const TensorView& view, std::size_t pane, const TensorViewport& viewport) {
  const Array& own = view.panes[pane].array;
  const Array& first = view.panes.front().array;
  if (!viewport.in_memory_order || viewport.mode == Mode::image) return contiguous_order(own.sizes.size());
  // All panes follow the first, so that a cell is the same element in each.
  return own.sizes == first.sizes ? first.dim_order : own.dim_order;
}

void draw_controls(const TensorView& view, TensorViewport& viewport) {
  for (const auto& [mode, label] : {std::pair{Mode::grid, "Grid"},
                                    {Mode::heat_map, "Heat map"},
                                    {Mode::image, "Image"},
                                    {Mode::layout, "Layout"}}) {
    if (mode != Mode::grid) ImGui::SameLine(0, em(0.15F));
    if (toggle(label, viewport.mode == mode)) viewport.mode = mode;
    landmark("tensor", label);
  }
  ImGui::SameLine();
  ImGui::Checkbox("Memory order", &viewport.in_memory_order);
  landmark("tensor", "Memory order");
  tooltip("Walk the elements as they lie in memory, not by logical index");

  const Dims& sizes = view.panes.front().array.sizes;
  const DimOrder order = walking_order(view, 0, viewport);
  for (std::size_t place = 0; place + 2 < order.size() && viewport.mode != Mode::layout; ++place) {
    const std::int64_t dim = order[place];
    const std::int64_t least = 0;
    const std::int64_t most = sizes[dim] - 1;
    if (most < 1) continue;
    viewport.outer[dim] = std::clamp(viewport.outer[dim], least, most);
    const auto id = Scoped::id(place);
    same_line_if_fits(em(7));
    ImGui::SetNextItemWidth(em(7));
    const auto grab = Scoped::colour(ImGuiCol_SliderGrab, with_alpha(palette().accent, 0.4F));
    ImGui::SliderScalar("##index", ImGuiDataType_S64, &viewport.outer[dim], &least, &most,
                        fmt::format("dim {}: %ld", dim).c_str());
  }
  same_line_if_fits(em(8));
  elided(view.differs ? "✖ " + view.remark : view.remark, view.differs ? palette().error : palette().muted);
}

void draw_pane_header(const Frame& frame, const TensorPane& pane, std::size_t index) {
  const Statistics& statistics = pane.statistics;
  bold(pane.title);
  tooltip(fmt::format("{} {} {}", name_of(pane.array.dtype), format_sizes(pane.array.sizes),
                      describe_order(pane.array.dim_order)));
  ImGui::SameLine();
  if (link("Save")) {
    frame.actions.edit([index](AppState& state) {
      state.tensor_pane = index;
      state.file_wanted = FileUse::tensor;
    });
  }
  landmark("save", pane.title);
  tooltip("Save as .npy");
  ImGui::SameLine();
  draw_histogram(statistics, std::clamp(ImGui::GetContentRegionAvail().x - em(0.5F), 1.0F, em(14)), em());

  std::string figures = fmt::format("{:.3g} to {:.3g}, mean {:.3g}, σ {:.3g}", statistics.least, statistics.most,
                                    statistics.mean, statistics.deviation);
  const bool is_finite = statistics.nans + statistics.infinities == 0;
  if (!is_finite) figures = fmt::format("▲ {} NaN, {} inf; {}", statistics.nans, statistics.infinities, figures);
  elided(figures, is_finite ? palette().muted : palette().warning);
}

void draw_pane(const Frame& frame, const TensorView& view, std::size_t pane, TensorViewport& viewport) {
  draw_pane_header(frame, view.panes[pane], pane);
  if (view.panes[pane].values.numel() == 0) {
    muted("No elements");
    return;
  }
  const DimOrder order = walking_order(view, pane, viewport);
  if (ImGui::BeginChild(
          "values", {}, 0,
          viewport.mode == Mode::grid ? ImGuiWindowFlags_HorizontalScrollbar : ImGuiWindowFlags_NoScrollbar)) {
    if (viewport.mode == Mode::grid) draw_grid(view, pane, order, viewport);
    if (viewport.mode == Mode::heat_map) draw_heat_map(view, pane, order, viewport);
    if (viewport.mode == Mode::image) draw_image(view, pane, viewport);
  }
  ImGui::EndChild();
}

void draw_layout(const TensorView& view) {
  const Array& array = view.panes.front().array;
  const std::size_t rank = array.sizes.size();
  if (rank < 2) {
    empty_state("There is only one order", "A tensor needs two dims before they can be laid out in different ways.");
    return;
  }
  DimOrder other = contiguous_order(rank);
  if (other == array.dim_order) {
    std::ranges::rotate(other.begin() + (rank > 2 ? 1 : 0), other.begin() + (rank > 2 ? 2 : 1), other.end());
  }
  draw_layouts(array.sizes, array.dim_order, view.true_order.value_or(other));
}

}  // namespace

void draw_tensor(const Frame& frame, TensorViewport& viewport) {
  const AppState& state = frame.state;
  if (!state.selection) {
    empty_state("No tensor is selected", "Select a weight, or run the program (F5) and select any node.");
    return;
  }
  if (!state.tensor) return;
  const TensorView& view = *state.tensor;
  if (view.panes.empty()) {
    empty_state("No values to show", view.remark);
    return;
  }
  for (const TensorPane& pane : view.panes) {
    viewport.outer.resize(std::max(viewport.outer.size(), pane.array.sizes.size()));
  }
  viewport.leader = std::min(viewport.leader, view.panes.size() - 1);
  draw_controls(view, viewport);
  if (viewport.mode == Mode::layout) {
    draw_layout(view);
    return;
  }
  const auto count = static_cast<float>(view.panes.size());
  const float width = (ImGui::GetContentRegionAvail().x - ImGui::GetStyle().ItemSpacing.x * (count - 1)) / count;
  for (std::size_t pane = 0; pane < view.panes.size(); ++pane) {
    const auto id = Scoped::id(pane);
    if (pane > 0) ImGui::SameLine();
    if (ImGui::BeginChild("pane", {width, 0})) draw_pane(frame, view, pane, viewport);
    ImGui::EndChild();
  }
}

}  // namespace dimscope
