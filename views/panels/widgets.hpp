#pragma once

#include <imgui.h>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "views/panels/theme.hpp"

namespace dimscope {

// Text from a user's file goes through these functions, never into an ImGui label or format, where "##" and "%" have
// meanings. A colour of 0 is the current text colour.

/// Undoes an ImGui push at the end of a scope.
class [[nodiscard]] Scoped {
 public:
  static Scoped id(std::size_t id);
  static Scoped id(const char* id);
  static Scoped font(ImFont* font, float factor = 1);
  static Scoped colour(ImGuiCol slot, ImU32 colour);
  static Scoped style(ImGuiStyleVar variable, ImVec2 value);
  static Scoped disabled(bool disabled);
  ~Scoped() { pop_(); }
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;

 private:
  explicit Scoped(void (*pop)()) : pop_(pop) {}
  void (*pop_)();
};

/// A length in lines of text, so that it scales with the font.
float em(float lines = 1);

void text(std::string_view words, ImU32 colour = 0);
void muted(std::string_view words);
void bold(std::string_view words, ImU32 colour = 0);
void mono(std::string_view words, ImU32 colour = 0);
void wrapped(std::string_view words, ImU32 colour = 0);
/// One line that ends in an ellipsis, and has a tooltip, if it is wider than the room left less `reserve`.
void elided(std::string_view words, ImU32 colour = 0, float reserve = 0);
/// The same for a node's name, which loses its middle: nodes of one operator differ only in how their names end.
void elided_name(std::string_view name, ImU32 colour = 0, float reserve = 0);
void heading(const char* title);
/// Shown while the pointer rests on the last item.
void tooltip(std::string_view words);
float width_of(std::string_view words);

/// Text that can be clicked, and that wraps.
bool link(std::string_view words, ImU32 colour = 0);
/// The background of a row, across a whole table if in one. Draw the row's contents after it.
bool row(bool selected, float height = 0);
/// A button that stays lit while `on`.
bool toggle(const char* label, bool on);
/// Continues the line if `width` still fits on it.
void same_line_if_fits(float width);

/// Fills a panel that has nothing to show, and says what to do about that.
void empty_state(std::string_view title, std::string_view advice);

/// A modal popup of `size` lines, or of its contents' height if that is 0. Call `end_dialog` if this returns true.
bool begin_dialog(const char* id, std::string_view title, ImVec2 size);
/// Escape closes the dialog too.
void end_dialog(bool close);

/// A text field that fills `width`, and takes the keyboard if `focus`. Returns the new text if it was edited.
std::optional<std::string> search_field(const char* hint, std::string text, float width, bool focus);

/// A dim order in its layout's colour; or, with a symbol to follow it, in the colour of errors.
void order_text(DimsView order, const char* symbol = nullptr);

/// Whether the key was pressed for the current window: that has the focus, or lies in the panel that does, and nothing
/// drawn earlier has taken the key.
bool takes_key(ImGuiKey key);
/// Makes the next `row` count as clicked.
void press_next_row();

/// Where named widgets were drawn. A test points ImGuiIO::UserData at one, and clicks by name.
struct Landmarks {
  std::map<std::string, ImVec2> centres;
};
/// Names the last item `group`.`name`, if it is visible and anybody is listening.
void landmark(std::string_view group, std::string_view name);
/// The same for something that is drawn without an item.
void landmark_at(std::string_view group, std::string_view name, ImVec2 centre);

}  // namespace dimscope
