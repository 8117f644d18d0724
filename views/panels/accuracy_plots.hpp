#pragma once

#include "views/panels/panels.hpp"

namespace dimscope {

// Each fills the current ImGui window.

/// SQNR along the model. A click selects a layer.
void draw_sqnr_chart(const Frame& frame, const AccuracyView& view, const LayerAccuracy* selected);

/// A histogram of the tensor's float values, with the range that it is quantized to.
void draw_rounding(const RoundedTensor& tensor);

}  // namespace dimscope
