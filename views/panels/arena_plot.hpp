#pragma once

#include "views/panels/panels.hpp"

namespace dimscope {

/// Fills the rest of the current ImGui window: instructions from left to right, and offsets from top to bottom.
void draw_arena_plot(const Frame& frame, const ArenaMap& arena, MemoryViewport& viewport);

}  // namespace dimscope
