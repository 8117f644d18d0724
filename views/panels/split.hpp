#pragma once

#include <functional>

#include "views/panels/panels.hpp"

namespace dimscope {

/// The gap between two parts. Dragging it by `per_share` pixels changes the share by 1.
void divider(const Frame& frame, const char* name, ImVec2 corner, ImVec2 size, float per_share,
             const std::function<float&(Settings&)>& share_in);

enum class Split : std::uint8_t { side_by_side, stacked };

/// Fills the current window with two parts, and a divider whose place the settings remember under `name`.
void split(const Frame& frame, const char* name, Split way, float usual_share, const std::function<void()>& first,
           const std::function<void()>& second);

}  // namespace dimscope
