#include "views/panels/plots.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace dimscope {

void set_up_index_axis(const char* title, double first, double last, bool resets) {
  constexpr double fewest_in_view = 4;
  ImPlot::SetupAxis(ImAxis_X1, title, ImPlotAxisFlags_NoGridLines);
  ImPlot::SetupAxisLimits(ImAxis_X1, first, last, resets ? ImPlotCond_Always : ImPlotCond_Once);
  ImPlot::SetupAxisLimitsConstraints(ImAxis_X1, first, last);
  ImPlot::SetupAxisZoomConstraints(ImAxis_X1, std::min(fewest_in_view, last - first), last - first);
  ImPlot::SetupAxisFormat(ImAxis_X1, [](double index, char* text, int size, void*) {
    const bool is_whole = index > -0.01 && std::abs(index - std::round(index)) < 0.01;
    return is_whole ? std::snprintf(text, size, "%.0f", std::abs(index)) : std::snprintf(text, size, " ");
  });
}

bool was_plot_clicked() {
  const bool has_stayed = ImGui::GetIO().MouseDragMaxDistanceSqr[ImGuiMouseButton_Left] < 4;
  return ImPlot::IsPlotHovered() && ImGui::IsMouseReleased(ImGuiMouseButton_Left) && has_stayed;
}

}  // namespace dimscope
