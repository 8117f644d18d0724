#include "views/panels/widgets.hpp"

#include <fmt/format.h>
#include <imgui_internal.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <utility>

namespace dimscope {
namespace {

/// A file may hold megabytes where a name belongs.
constexpr std::size_t longest_text = 8000;

std::string_view shortened(std::string_view words) { return words.empty() ? "" : words.substr(0, longest_text); }

ImU32 or_current(ImU32 colour) {
  return colour != 0 ? colour : ImGui::ColorConvertFloat4ToU32(ImGui::GetStyleColorVec4(ImGuiCol_Text));
}

void centred(std::string_view words, ImU32 colour) {
  const float room = ImGui::GetContentRegionAvail().x;
  const float width = std::min({width_of(words) + 1, room, em(34)});
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + (room - width) / 2);
  ImGui::PushTextWrapPos(ImGui::GetCursorPosX() + width);
  text(words, colour);
  ImGui::PopTextWrapPos();
}

}  // namespace

Scoped Scoped::id(std::size_t id) {
  ImGui::PushID(static_cast<int>(id));
  return Scoped(ImGui::PopID);
}

Scoped Scoped::id(const char* id) {
  ImGui::PushID(id);
  return Scoped(ImGui::PopID);
}

Scoped Scoped::font(ImFont* font, float factor) {
  // The monospaced face has taller line metrics, so at one nominal size its letters come out smaller.
  constexpr float monospaced_factor = 1.07F;
  if (font != nullptr && font == mono_font()) factor *= monospaced_factor;
  ImGui::PushFont(font, ImGui::GetStyle().FontSizeBase * factor);
  return Scoped(ImGui::PopFont);
}

Scoped Scoped::colour(ImGuiCol slot, ImU32 colour) {
  ImGui::PushStyleColor(slot, colour);
  return Scoped([] { ImGui::PopStyleColor(); });
}

Scoped Scoped::style(ImGuiStyleVar variable, ImVec2 value) {
  ImGui::PushStyleVar(variable, value);
  return Scoped([] { ImGui::PopStyleVar(); });
}

Scoped Scoped::disabled(bool disabled) {
  ImGui::BeginDisabled(disabled);
  return Scoped(ImGui::EndDisabled);
}

float em(float lines) { return ImGui::GetFontSize() * lines; }

float width_of(std::string_view words) {
  words = shortened(words);
  return ImGui::CalcTextSize(words.data(), words.data() + words.size()).x;
}

void text(std::string_view words, ImU32 colour) {
  words = shortened(words);
  const auto ink = Scoped::colour(ImGuiCol_Text, or_current(colour));
  ImGui::TextUnformatted(words.data(), words.data() + words.size());
}

void muted(std::string_view words) { text(words, palette().muted); }

void bold(std::string_view words, ImU32 colour) {
  const auto font = Scoped::font(bold_font());
  text(words, colour);
}

void mono(std::string_view words, ImU32 colour) {
  const auto font = Scoped::font(mono_font());
  elided(words, colour);
}

void wrapped(std::string_view words, ImU32 colour) {
  constexpr float narrowest = 5;
  if (ImGui::GetContentRegionAvail().x < em(narrowest)) return elided(words, colour);
  ImGui::PushTextWrapPos();
  text(words, colour);
  ImGui::PopTextWrapPos();
}

void elided(std::string_view words, ImU32 colour, float reserve) {
  const std::string_view line = shortened(words.substr(0, words.find('\n')));
  const float room = std::max(ImGui::GetContentRegionAvail().x - reserve, em());
  const float width = width_of(line);
  if (width <= room + 1) {
    text(line, colour);
    return;
  }
  // A column that fits itself to its contents must still learn their full width.
  ImGuiWindow& window = *ImGui::GetCurrentWindow();
  const ImVec2 start{window.DC.CursorPos.x, window.DC.CursorPos.y + window.DC.CurrLineTextBaseOffset};
  const ImVec2 end{start.x + room, start.y + em()};
  const auto ink = Scoped::colour(ImGuiCol_Text, or_current(colour));
  ImGui::RenderTextEllipsis(window.DrawList, start, end, end.x, line.data(), line.data() + line.size(), nullptr);
  ImGui::ItemSize({room, em()}, 0);
  ImGui::ItemAdd({start, end}, 0);
  if (ImGui::GetCurrentTable() != nullptr) {
    window.DC.CursorMaxPos.x = std::max(window.DC.CursorMaxPos.x, start.x + width);
  }
  tooltip(words);
}

void elided_name(std::string_view name, ImU32 colour, float reserve) {
  const std::size_t last_word = name.find_last_of("_.");
  const std::string tail = last_word == std::string_view::npos ? "" : fmt::format("…{}", name.substr(last_word));
  const float room = ImGui::GetContentRegionAvail().x - reserve;
  if (tail.empty() || width_of(name) <= room + 1 || 2 * width_of(tail) > room || name.contains('\n')) {
    elided(name, colour, reserve);
    return;
  }
  const std::string head(shortened(name.substr(0, last_word)));
  const char* cut = nullptr;
  ImGui::GetFont()->CalcTextSizeA(em(), room - width_of(tail), 0, head.c_str(), nullptr, &cut);
  text(std::string(head.c_str(), cut) + tail, colour);
  tooltip(name);
}

void heading(const char* title) {
  const auto font = Scoped::font(bold_font());
  const auto ink = Scoped::colour(ImGuiCol_Text, palette().muted);
  ImGui::SeparatorText(title);
}

void tooltip(std::string_view words) {
  if (words.empty() || !ImGui::BeginItemTooltip()) return;
  ImGui::PushFont(ImGui::GetDefaultFont(), ImGui::GetStyle().FontSizeBase);
  ImGui::PushTextWrapPos(em(36));
  text(words, palette().text);
  ImGui::PopTextWrapPos();
  ImGui::PopFont();
  ImGui::EndTooltip();
}

bool link(std::string_view words, ImU32 colour) {
  if (colour == 0) colour = palette().accent;
  wrapped(words, colour);
  // A row behind the link takes the same click.
  if (!ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem)) return false;
  ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  const ImVec2 end = ImGui::GetItemRectMax();
  ImGui::GetWindowDrawList()->AddLine({ImGui::GetItemRectMin().x, end.y}, end, colour);
  return ImGui::IsMouseClicked(ImGuiMouseButton_Left);
}

bool row(bool selected, float height) {
  const ImVec2 start = ImGui::GetCursorPos();
  constexpr auto flags = ImGuiSelectableFlags_SpanAllColumns | ImGuiSelectableFlags_AllowOverlap;
  const bool clicked = ImGui::Selectable("##row", selected, flags, {0, height});
  ImGui::SetCursorPos(start);
  const ImGuiID pressed = ImGui::GetID("pressed");
  if (!ImGui::GetStateStorage()->GetBool(pressed)) return clicked;
  ImGui::GetStateStorage()->SetBool(pressed, false);
  return true;
}

bool toggle(const char* label, bool on) {
  const auto fill = Scoped::colour(ImGuiCol_Button, ImGui::GetColorU32(on ? ImGuiCol_ButtonActive : ImGuiCol_Button));
  return ImGui::Button(label);
}

void same_line_if_fits(float width) {
  ImGui::SameLine();
  if (ImGui::GetContentRegionAvail().x < width) ImGui::NewLine();
}

void empty_state(std::string_view title, std::string_view advice) {
  ImGui::Dummy({0, std::max(0.0F, ImGui::GetContentRegionAvail().y / 2 - em(3))});
  {
    const auto font = Scoped::font(bold_font());
    centred(title, palette().text);
  }
  landmark("empty", title);
  centred(advice, palette().muted);
}

bool begin_dialog(const char* id, std::string_view title, ImVec2 size) {
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({screen.x / 2, screen.y * 0.1F}, ImGuiCond_Always, {0.5F, 0});
  ImGui::SetNextWindowSize({std::min(em(size.x), screen.x * 0.95F), std::min(em(size.y), screen.y * 0.85F)});
  constexpr auto flags = ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove;
  if (!ImGui::BeginPopupModal(id, nullptr, flags)) return false;
  // Frames stop when input does, which would leave the backdrop half faded in.
  ImGui::GetCurrentContext()->DimBgRatio = 1;
  if (!title.empty()) {
    const auto font = Scoped::font(bold_font(), 1.15F);
    text(title);
  }
  return true;
}

void end_dialog(bool close) {
  if (close || ImGui::IsKeyPressed(ImGuiKey_Escape)) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
}

std::optional<std::string> search_field(const char* hint, std::string text, float width, bool focus) {
  if (focus) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(width);
  constexpr auto flags = ImGuiInputTextFlags_EscapeClearsAll | ImGuiInputTextFlags_AutoSelectAll;
  return ImGui::InputTextWithHint("##search", hint, &text, flags) ? std::optional(text) : std::nullopt;
}

void order_text(DimsView order, const char* symbol) {
  if (symbol == nullptr) return mono(format_order(order), colour_of_order(order));
  mono(fmt::format("{} {}", format_order(order), symbol), palette().error);
}

bool takes_key(ImGuiKey key) {
  const ImGuiContext& context = *ImGui::GetCurrentContext();
  ImGuiWindow* focused = context.NavWindow;
  const bool is_in_panel = focused != nullptr && focused != focused->RootWindow &&
                           ImGui::IsWindowChildOf(context.CurrentWindow, focused, false);
  if (!is_in_panel || context.IO.KeyMods != 0 || ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup)) return false;
  // A text field leaves us the keys that move between lines.
  const bool is_vertical = key == ImGuiKey_UpArrow || key == ImGuiKey_DownArrow;
  if ((context.IO.WantTextInput && !is_vertical) || !ImGui::IsKeyPressed(key)) return false;
  ImGui::SetKeyOwner(key, context.CurrentWindow->ID, ImGuiInputFlags_LockThisFrame);
  return true;
}

void press_next_row() { ImGui::GetStateStorage()->SetBool(ImGui::GetID("pressed"), true); }

void landmark(std::string_view group, std::string_view name) {
  if (ImGui::IsItemVisible()) landmark_at(group, name, ImGui::GetCurrentContext()->LastItemData.Rect.GetCenter());
}

void landmark_at(std::string_view group, std::string_view name, ImVec2 centre) {
  auto* landmarks = static_cast<Landmarks*>(ImGui::GetIO().UserData);
  if (landmarks != nullptr) landmarks->centres[fmt::format("{}.{}", group, name)] = centre;
}

}  // namespace dimscope
