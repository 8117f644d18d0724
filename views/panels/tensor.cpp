#include <algorithm>
#include <utility>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/panels/tensor_plots.hpp"

namespace dimscope {
namespace {

void draw_index_slider(const Frame& frame, const Dims& sizes, std::int64_t dim) {
  const std::int64_t least = 0;
  const std::int64_t most = sizes[dim] - 1;
  if (most < 1) return;
  Dims element = nearest_index(sizes, frame.state.tensor_look.element);
  const auto id = Scoped::id(dim);
  same_line_if_fits(em(7));
  ImGui::SetNextItemWidth(em(7));
  const auto grab = Scoped::colour(ImGuiCol_SliderGrab, with_alpha(palette().accent, 0.4F));
  const std::string format = fmt::format("dim {}: %ld", dim);
  if (ImGui::SliderScalar("##index", ImGuiDataType_S64, &element[dim], &least, &most, format.c_str())) {
    frame.actions.edit([element](AppState& state) { state.tensor_look.element = element; });
  }
}

/// `place` is 0 for the rows and 1 for the columns.
void draw_dim_choice(const Frame& frame, const Dims& sizes, const DimOrder& order, std::size_t place) {
  Dims plane(order.end() - 2, order.end());
  const std::string preview = fmt::format("{}: dim {}", place == 0 ? "Rows" : "Columns", plane[place]);
  const auto id = Scoped::id(place == 0 ? "rows" : "columns");
  same_line_if_fits(combo_width(preview));
  ImGui::SetNextItemWidth(combo_width(preview));
  if (!ImGui::BeginCombo("##dim", preview.c_str())) return landmark("tensor", place == 0 ? "rows" : "columns");
  for (std::int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
    const bool is_chosen =
        ImGui::Selectable(fmt::format("dim {}, of {}", dim, sizes[dim]).c_str(), dim == plane[place]);
    landmark("dim", std::to_string(dim));
    if (!is_chosen) continue;
    if (plane[1 - place] == dim) plane[1 - place] = plane[place];
    plane[place] = dim;
    frame.actions.edit([plane](AppState& state) {
      state.tensor_look.plane = plane;
      state.tensor_look.in_memory_order = false;
    });
  }
  ImGui::EndCombo();
}

void draw_controls(const Frame& frame, const TensorView& view) {
  for (const char* mode : {"tensor.grid", "tensor.heat_map", "tensor.image", "tensor.layout"}) {
    command_button(frame, mode);
    ImGui::SameLine(0, em(0.15F));
  }
  ImGui::SameLine();
  command_button(frame, "tensor.memory_order", "Memory order");
  if (view.worst) {
    ImGui::SameLine();
    command_button(frame, "tensor.worst", "Worst");
  }
  const TensorLook& look = frame.state.tensor_look;
  const DimOrder order = walking_order(view, 0, look);
  if (order.size() >= 2 && (look.mode == TensorMode::grid || look.mode == TensorMode::heat_map)) {
    for (const std::size_t place : {0, 1}) draw_dim_choice(frame, view.panes.front().array.sizes, order, place);
  }
  for (std::size_t place = 0; place + 2 < order.size() && look.mode != TensorMode::layout; ++place) {
    draw_index_slider(frame, view.panes.front().array.sizes, order[place]);
  }
}

void draw_caption(const TensorView& view) {
  const Array& array = view.panes.front().array;
  bold(view.name);
  ImGui::SameLine();
  text(fmt::format("{} {} {}", name_of(array.dtype), format_sizes(array.sizes), view.caption));
  if (view.remark.empty()) return;
  const std::string remark = view.differs ? "✖ " + view.remark : view.remark;
  same_line_if_fits(std::min(width_of(remark), em(16)));
  elided(remark, view.differs ? palette().error : palette().muted);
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
  std::string figures = fmt::format("{:.3g} to {:.3g}, mean {:.3g}, σ {:.3g}", statistics.least, statistics.most,
                                    statistics.mean, statistics.deviation);
  const bool is_finite = statistics.nans + statistics.infinities == 0;
  if (!is_finite) figures = fmt::format("▲ {} NaN, {} inf; {}", statistics.nans, statistics.infinities, figures);
  const float spare = ImGui::GetContentRegionAvail().x - width_of(figures) - em();
  if (spare > em(3)) {
    draw_histogram(statistics, std::min(spare, em(10)), em());
    ImGui::SameLine();
  }
  elided(figures, is_finite ? palette().muted : palette().warning);
}

void draw_pane(const Frame& frame, std::size_t pane, TensorViewport& viewport, bool reveals) {
  const TensorPane& shown = frame.state.tensor->panes[pane];
  draw_pane_header(frame, shown, pane);
  if (shown.values.numel() == 0) {
    muted("No elements");
    return;
  }
  const bool is_picture = frame.state.tensor_look.is_picture();
  const auto flags = is_picture ? ImGuiWindowFlags_NoScrollbar : ImGuiWindowFlags_HorizontalScrollbar;
  if (ImGui::BeginChild(is_picture ? "picture" : "grid", {}, 0, flags)) {
    if (is_picture) {
      draw_picture(frame, pane);
    } else {
      draw_grid(frame, pane, viewport, reveals);
    }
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
  draw_two_orders(array.sizes, array.dim_order, view.true_order.value_or(other));
}

}  // namespace

void draw_tensor(const Frame& frame, TensorViewport& viewport) {
  const AppState& state = frame.state;
  if (!state.selection) {
    empty_state("No tensor is selected", "Select any node to see its values at this step.");
    return;
  }
  if (!state.tensor) return;
  const TensorView& view = *state.tensor;
  if (view.panes.empty()) {
    empty_state("No values to show", view.remark);
    return;
  }
  const bool is_new = std::exchange(viewport.view, state.tensor).lock() != state.tensor;
  const bool reveals = is_new || state.cued(Cue::chosen_element);
  viewport.leader = std::min(viewport.leader, view.panes.size() - 1);
  draw_caption(view);
  draw_controls(frame, view);
  if (state.tensor_look.mode == TensorMode::layout) {
    draw_layout(view);
    return;
  }
  const auto count = static_cast<float>(view.panes.size());
  const float width = (ImGui::GetContentRegionAvail().x - ImGui::GetStyle().ItemSpacing.x * (count - 1)) / count;
  for (std::size_t place = 0; place < view.panes.size(); ++place) {
    const std::size_t pane = view.is_across_step && view.panes.size() > 1 && place < 2 ? 1 - place : place;
    const auto id = Scoped::id(pane);
    if (place > 0) ImGui::SameLine();
    if (ImGui::BeginChild("pane", {width, 0})) draw_pane(frame, pane, viewport, reveals);
    ImGui::EndChild();
  }
}

}  // namespace dimscope
