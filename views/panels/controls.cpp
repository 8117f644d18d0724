#include "views/panels/controls.hpp"

#include <set>
#include <utility>

#include "model/base/text.hpp"

namespace dimscope {

std::string shortcut_text(const Command& command) {
  static constexpr std::pair<std::string_view, std::string_view> symbols[] = {
      {"Equal", "="},        {"Minus", "-"},    {"Period", "."},    {"LeftBracket", "["},
      {"RightBracket", "]"}, {"Escape", "Esc"}, {"LeftArrow", "←"}, {"RightArrow", "→"}};
  std::string keys = command.shortcut;
  for (const auto& [name, symbol] : symbols) {
    if (keys.ends_with(name)) keys.replace(keys.size() - name.size(), name.size(), symbol);
  }
  return keys;
}

void command_button(const Frame& frame, std::string_view id, const char* label) {
  const Command& chosen = command(id);
  {
    const auto disabled = Scoped::disabled(!chosen.enabled(frame.state));
    const bool is_on = chosen.checked && chosen.checked(frame.state);
    if (toggle(label != nullptr ? label : chosen.label.c_str(), is_on)) invoke(chosen, frame.state, frame.actions);
  }
  landmark("button", id);
  tooltip(chosen.shortcut.empty() ? chosen.label : fmt::format("{} ({})", chosen.label, shortcut_text(chosen)));
}

void command_item(const Frame& frame, const Command& command) {
  const bool checked = command.checked && command.checked(frame.state);
  if (ImGui::MenuItem(command.label.c_str(), shortcut_text(command).c_str(), checked, command.enabled(frame.state))) {
    invoke(command, frame.state, frame.actions);
  }
  landmark("item", command.id);
}

void menu_items(const Frame& frame, std::string_view menu) {
  const std::string prefix = std::string(menu) + "/";
  std::set<std::string> submenus;
  bool any = false;
  for (const Command& entry : all_commands()) {
    if (entry.menu == menu) {
      if (std::exchange(any, true) && entry.starts_group) ImGui::Separator();
      command_item(frame, entry);
    } else if (entry.menu.starts_with(prefix) && submenus.insert(entry.menu).second) {
      if (submenus.size() == 1) ImGui::Separator();
      const bool open = ImGui::BeginMenu(entry.menu.substr(prefix.size()).c_str());
      landmark("menu", entry.menu);
      if (!open) continue;
      menu_items(frame, entry.menu);
      ImGui::EndMenu();
    }
  }
}

float combo_width(std::string_view preview) {
  return width_of(preview) + ImGui::GetFrameHeight() + 2 * ImGui::GetStyle().FramePadding.x;
}

void command_combo(const Frame& frame, const char* menu, const std::string& preview) {
  const auto id = Scoped::id(menu);
  ImGui::SetNextItemWidth(combo_width(preview));
  if (!ImGui::BeginCombo("##choice", preview.c_str(), ImGuiComboFlags_HeightLargest)) {
    landmark("combo", menu);
    return;
  }
  menu_items(frame, menu);
  ImGui::EndCombo();
}

void node_menu(const Frame& frame, bool open) {
  if (open) ImGui::OpenPopup("node menu");
  if (!ImGui::BeginPopup("node menu")) return;
  for (const std::string_view id :
       {"node.source", "node.copy", "view.tensor", "view.source", "", "touch.previous", "touch.next", "", "focus.node",
        "fold.module", "", "run.to", "break.instruction", "break.operator"}) {
    if (id.empty()) {
      ImGui::Separator();
    } else {
      command_item(frame, command(id));
    }
  }
  ImGui::EndPopup();
}

bool node_row(const Frame& frame, NodeRef node, bool selected) {
  const bool clicked = row(selected);
  const bool right_clicked = ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenOverlappedByItem) &&
                             ImGui::IsMouseClicked(ImGuiMouseButton_Right);
  if (clicked || right_clicked) frame.actions.select(node);
  return right_clicked;
}

ImU32 colour_of(MarkKind kind) {
  switch (kind) {
    case MarkKind::warning:
      return palette().warning;
    case MarkKind::current:
      return palette().accent;
    case MarkKind::note:
      return palette().muted;
    default:
      return palette().error;
  }
}

ImU32 colour_of(ChangeKind kind) {
  if (kind == ChangeKind::added) return palette().good;
  return kind == ChangeKind::removed ? palette().error : palette().changed;
}

const char* symbol_of(ChangeKind kind) {
  if (kind == ChangeKind::added) return "+";
  return kind == ChangeKind::removed ? "−" : "~";
}

void source_link(const Frame& frame, const SourceLine& source) {
  if (link(source.location())) frame.actions.push(action::OpenInEditor{source});
  landmark("source", source.location());
  tooltip("Open in your editor");
  if (source.code.empty()) return;
  const auto font = Scoped::font(mono_font());
  same_line_if_fits(width_of(source.code));
  wrapped(source.code);
}

bool require_program(const Frame& frame) {
  if (frame.state.has_program()) return true;
  empty_state("No program was emitted",
              "This file holds only graphs. Open a .pte, or a trace that reaches to_executorch.");
  return false;
}

}  // namespace dimscope
