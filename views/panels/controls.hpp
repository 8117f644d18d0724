#pragma once

#include <string>
#include <string_view>

#include "views/panels/panels.hpp"
#include "views/panels/widgets.hpp"
#include "views/state/commands.hpp"

// Widgets that know the command table or the state.

namespace dimscope {

/// "Ctrl+=" for "Ctrl+Equal".
std::string shortcut_text(const Command& command);

/// With the command's own label by default, and with that and its shortcut as the tooltip.
void command_button(const Frame& frame, std::string_view id, const char* label = nullptr);
void command_item(const Frame& frame, const Command& command);
/// The commands of a menu such as "Run", with its submenus.
void menu_items(const Frame& frame, std::string_view menu);
/// A drop-down list of a submenu's commands, as wide as `preview`.
void command_combo(const Frame& frame, const char* menu, const std::string& preview);
float combo_width(std::string_view preview);

/// What can be done with the selected node. It opens if `open`, which the caller sets on selecting by a right click.
void node_menu(const Frame& frame, bool open);
/// A table row that selects a node. Returns whether it was right-clicked.
bool node_row(const Frame& frame, NodeRef node, bool selected);

ImU32 colour_of(MarkKind kind);
ImU32 colour_of(ChangeKind kind);
const char* symbol_of(ChangeKind kind);

/// "export.py:14", which opens the editor, and the code of that line.
void source_link(const Frame& frame, const SourceLine& source);

/// Explains a panel that needs a program where there is none, and returns whether there is one.
bool require_program(const Frame& frame);

}  // namespace dimscope
