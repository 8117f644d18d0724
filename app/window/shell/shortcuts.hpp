#pragma once

#include <imgui.h>

#include <string_view>

#include "views/panels/panels.hpp"

namespace dimscope {

/// Reads a command's shortcut, such as "Ctrl+Shift+P". Fails on a key that ImGui does not know.
ImGuiKeyChord parse_chord(std::string_view shortcut);

/// ImGui::NewFrame, except that the release of a modifier waits for the next frame if a key went down before it.
/// Otherwise a quick Ctrl+T that falls within one slow frame would read as a plain T.
void begin_frame_keeping_chords();

/// Invokes the commands whose keys were pressed. A text field keeps the keys that edit text, and a popup keeps all.
void follow_shortcuts(const Frame& frame);

}  // namespace dimscope
