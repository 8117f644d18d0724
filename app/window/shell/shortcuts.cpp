#include "app/window/shell/shortcuts.hpp"

#include <imgui_internal.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "model/base/error.hpp"
#include "views/state/commands.hpp"

namespace dimscope {
namespace {

struct Binding {
  ImGuiKeyChord chord;
  const Command* command;
};

std::vector<Binding> make_bindings() {
  std::vector<Binding> bindings;
  for (const Command& command : all_commands()) {
    if (!command.shortcut.empty()) bindings.push_back({parse_chord(command.shortcut), &command});
  }
  return bindings;
}

bool edits_text(ImGuiKeyChord chord) {
  const int key = chord & ~ImGuiMod_Mask_;
  if (key >= ImGuiKey_F1 && key <= ImGuiKey_F24) return false;
  return (chord & ImGuiMod_Ctrl) == 0 || key == ImGuiKey_C;
}

/// Holding these down walks on.
bool repeats(const Command& command) {
  return command.id.ends_with(".next") || command.id.ends_with(".previous") || command.id.starts_with("graph.zoom") ||
         command.id == "run.step";
}

}  // namespace

ImGuiKeyChord parse_chord(std::string_view shortcut) {
  ImGuiKeyChord modifiers = 0;
  for (const auto& [prefix, modifier] : {std::pair<std::string_view, ImGuiKey>{"Ctrl+", ImGuiMod_Ctrl},
                                         {"Shift+", ImGuiMod_Shift},
                                         {"Alt+", ImGuiMod_Alt}}) {
    if (!shortcut.starts_with(prefix)) continue;
    shortcut.remove_prefix(prefix.size());
    modifiers |= modifier;
  }
  for (int key = ImGuiKey_NamedKey_BEGIN; key < ImGuiKey_NamedKey_END; ++key) {
    if (shortcut == ImGui::GetKeyName(static_cast<ImGuiKey>(key))) return modifiers | key;
  }
  fail("there is no key {}", shortcut);
}

void begin_frame_keeping_chords() {
  auto& queue = ImGui::GetCurrentContext()->InputEventsQueue;
  const auto is_modifier = [](const ImGuiInputEvent& event) {
    return event.Type == ImGuiInputEventType_Key && (event.Key.Key & ImGuiMod_Mask_) != 0;
  };
  auto* const press = std::ranges::find_if(queue, [&](const ImGuiInputEvent& event) {
    return event.Type == ImGuiInputEventType_Key && event.Key.Down && !is_modifier(event);
  });
  auto* const change = std::find_if(press, queue.end(), is_modifier);
  const std::vector<ImGuiInputEvent> later(change, queue.end());
  queue.resize(static_cast<int>(change - queue.begin()));
  ImGui::NewFrame();
  for (const ImGuiInputEvent& event : later) queue.push_back(event);
}

void follow_shortcuts(const Frame& frame) {
  static const std::vector<Binding> bindings = make_bindings();
  // The key that has just closed a menu is not for us.
  bool& had_popup = *ImGui::GetStateStorage()->GetBoolRef(ImGui::GetID("had popup"));
  const bool has_popup = ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
  if ((std::exchange(had_popup, has_popup) && ImGui::IsKeyPressed(ImGuiKey_Escape)) || has_popup) return;
  const ImGuiIO& io = ImGui::GetIO();
  // The two buttons under the thumb.
  if (ImGui::IsMouseClicked(3)) invoke(command("place.back"), frame.state, frame.actions);
  if (ImGui::IsMouseClicked(4)) invoke(command("place.forward"), frame.state, frame.actions);
  for (const auto& [chord, command] : bindings) {
    if (io.KeyMods != (chord & ImGuiMod_Mask_) || (io.WantTextInput && edits_text(chord))) continue;
    if (ImGui::IsKeyPressed(static_cast<ImGuiKey>(chord & ~ImGuiMod_Mask_), repeats(*command))) {
      invoke(*command, frame.state, frame.actions);
    }
  }
}

}  // namespace dimscope
