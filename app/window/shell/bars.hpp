#pragma once

#include "views/panels/panels.hpp"

namespace dimscope {

/// The menus, and to their right the target and the buttons that run it.
void draw_menu_bar(const Frame& frame);
/// The last error, until it is dismissed.
void draw_banner(const Frame& frame);
/// The verdict, where the run stands, the last message, and work in progress.
void draw_status_bar(const Frame& frame);

}  // namespace dimscope
