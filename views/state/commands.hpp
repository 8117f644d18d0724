#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "views/state/actions.hpp"

namespace dimscope {

/// One entry of the table that feeds the menus, the shortcuts, the palette and the help.
struct Command {
  using Test = std::function<bool(const AppState&)>;

  std::string id;
  std::string menu;  ///< "Run", or "Run/Inputs" for a submenu.
  std::string label;
  std::string shortcut;  ///< "Ctrl+Shift+P", with ImGui's names for keys. May be empty.
  Test enabled;
  /// Call it only while the command is enabled.
  std::function<Action(const AppState&)> action;
  Test checked;  ///< Set only for a switch or a choice.
  bool starts_group = false;
};

/// In the order of the menus.
std::span<const Command> all_commands();
/// Fails if there is none.
const Command& command(std::string_view id);

/// Pushes the command's action if it is enabled, and returns whether it was.
bool invoke(const Command& command, const AppState& state, Actions& actions);

}  // namespace dimscope
