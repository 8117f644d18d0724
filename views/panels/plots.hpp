#pragma once

#include <imgui.h>
#include <implot.h>

// What the plots share. Call these between ImPlot::BeginPlot and EndPlot.

namespace dimscope {

inline ImVec4 plot_colour(ImU32 colour) { return ImGui::ColorConvertU32ToFloat4(colour); }

/// An x axis of whole numbers, along which the user can pan and zoom. It shows all of itself again if `resets`.
void set_up_index_axis(const char* title, double first, double last, bool resets);

/// A click that is not the end of a drag.
bool was_plot_clicked();

}  // namespace dimscope
