#pragma once

#include <imgui.h>

#include <string_view>

#include "views/panels/panels.hpp"

namespace dimscope {

/// Reads a command's shortcut, such as "Ctrl+Shift+P". Fails on a key that ImGui does not know.
ImGuiKeyChord parse_chord(std::string_view shortcut);

/// Invokes the commands whose keys were pressed. A text field keeps the keys that edit text, and a popup keeps all.
void follow_shortcuts(const Frame& frame);

}  // namespace dimscope
