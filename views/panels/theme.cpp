#include "views/panels/theme.hpp"

#include <implot.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <string_view>

namespace dimscope {

namespace embedded {
std::string_view text_font();
std::string_view bold_font();
std::string_view mono_font();
std::string_view symbol_font();
}  // namespace embedded

namespace {

constexpr float font_size = 15;

constexpr ImU32 rgb(unsigned hex) { return IM_COL32(hex >> 16, (hex >> 8) & 0xff, hex & 0xff, 0xff); }

constexpr Palette dark_palette{
    .window = rgb(0x14171c),
    .panel = rgb(0x1d2128),
    .raised = rgb(0x2a303a),
    .border = rgb(0x3a424f),
    .text = rgb(0xe4e8ee),
    .muted = rgb(0x98a2b1),
    .accent = rgb(0x62b4f0),
    .error = rgb(0xff7f50),
    .warning = rgb(0xf0d048),
    .good = rgb(0x3fcfa2),
    .changed = rgb(0xe39cc4),
    .contiguous = rgb(0xa9b4c4),
    .channels_last = rgb(0x4fd0dc),
    .other_order = rgb(0xc4a5ff),
};

constexpr Palette light_palette{
    .window = rgb(0xeceff3),
    .panel = rgb(0xffffff),
    .raised = rgb(0xe6eaf0),
    .border = rgb(0xc5ccd6),
    .text = rgb(0x1a1f27),
    .muted = rgb(0x5a6574),
    .accent = rgb(0x0066ad),
    .error = rgb(0xbf3a00),
    .warning = rgb(0x856400),
    .good = rgb(0x007554),
    .changed = rgb(0xa33c7a),
    .contiguous = rgb(0x4c5869),
    .channels_last = rgb(0x00737f),
    .other_order = rgb(0x6b42c9),
};

void add_font(std::string_view file, bool merge) {
  ImFontConfig config;
  config.FontDataOwnedByAtlas = false;
  config.MergeMode = merge;
  // ImGui's signature is not const, but it only reads data that it does not own.
  ImGui::GetIO().Fonts->AddFontFromMemoryTTF(const_cast<char*>(file.data()), static_cast<int>(file.size()), font_size,
                                             &config);
}

/// The default font where ours were not loaded.
ImFont* font_at(int index) {
  const auto& fonts = ImGui::GetIO().Fonts->Fonts;
  return index < fonts.Size ? fonts[index] : nullptr;
}

void set_metrics(ImGuiStyle& style) {
  style.WindowPadding = {10, 8};
  style.FramePadding = {8, 4};
  style.CellPadding = {6, 2};
  style.ItemSpacing = {8, 5};
  style.ItemInnerSpacing = {5, 4};
  style.IndentSpacing = 14;
  style.ScrollbarSize = 12;
  style.WindowRounding = style.PopupRounding = 6;
  style.FrameRounding = style.GrabRounding = style.TabRounding = 4;
  style.TabBarOverlineSize = 2;
  style.SeparatorTextBorderSize = 1;
  style.SeparatorTextPadding = {0, 4};
  style.DisabledAlpha = 0.45F;
}

void set_colours(ImGuiStyle& style, const Palette& colours) {
  const auto set = [&](ImU32 colour, std::initializer_list<ImGuiCol> slots) {
    for (const ImGuiCol slot : slots) style.Colors[slot] = ImGui::ColorConvertU32ToFloat4(colour);
  };
  set(colours.text, {ImGuiCol_Text, ImGuiCol_InputTextCursor});
  set(colours.muted, {ImGuiCol_TextDisabled, ImGuiCol_ScrollbarGrabHovered, ImGuiCol_ScrollbarGrabActive});
  set(colours.window, {ImGuiCol_WindowBg, ImGuiCol_MenuBarBg});
  set(colours.panel, {ImGuiCol_PopupBg});
  set(0, {ImGuiCol_ChildBg, ImGuiCol_ScrollbarBg, ImGuiCol_Tab, ImGuiCol_TabDimmed, ImGuiCol_TableRowBg});
  set(colours.border, {ImGuiCol_Border, ImGuiCol_Separator, ImGuiCol_ScrollbarGrab, ImGuiCol_TableBorderStrong});
  set(with_alpha(colours.border, 0.5F), {ImGuiCol_TableBorderLight});
  set(with_alpha(colours.raised, 0.35F), {ImGuiCol_TableRowBgAlt});
  set(colours.raised, {ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_TabSelected, ImGuiCol_TabDimmedSelected,
                       ImGuiCol_TableHeaderBg, ImGuiCol_TitleBg, ImGuiCol_TitleBgActive});
  set(blend(colours.raised, colours.accent, 0.2F),
      {ImGuiCol_FrameBgHovered, ImGuiCol_ButtonHovered, ImGuiCol_TabHovered});
  set(blend(colours.raised, colours.accent, 0.35F), {ImGuiCol_FrameBgActive, ImGuiCol_ButtonActive});
  set(with_alpha(colours.accent, 0.13F), {ImGuiCol_HeaderHovered});
  set(with_alpha(colours.accent, 0.22F), {ImGuiCol_Header, ImGuiCol_HeaderActive, ImGuiCol_TextSelectedBg});
  set(colours.accent, {ImGuiCol_CheckMark, ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive, ImGuiCol_TextLink,
                       ImGuiCol_TabSelectedOverline, ImGuiCol_TabDimmedSelectedOverline, ImGuiCol_SeparatorHovered,
                       ImGuiCol_SeparatorActive, ImGuiCol_NavCursor, ImGuiCol_PlotHistogram});
  set(IM_COL32(0, 0, 0, 110), {ImGuiCol_ModalWindowDimBg});
}

void set_plot_style(ImPlotStyle& style, const Palette& colours) {
  const auto set = [&](ImPlotCol slot, ImU32 colour) { style.Colors[slot] = ImGui::ColorConvertU32ToFloat4(colour); };
  set(ImPlotCol_FrameBg, 0);
  set(ImPlotCol_PlotBg, colours.window);
  set(ImPlotCol_PlotBorder, colours.border);
  set(ImPlotCol_AxisText, colours.muted);
  set(ImPlotCol_AxisGrid, with_alpha(colours.border, 0.6F));
  set(ImPlotCol_LegendBg, 0);
  set(ImPlotCol_LegendBorder, 0);
  style.PlotPadding = {2, 4};
  style.LegendPadding = style.LegendInnerPadding = {2, 2};
  style.PlotMinSize = {1, 1};
}

}  // namespace

const Palette& palette(bool dark) { return dark ? dark_palette : light_palette; }

const Palette& palette() { return palette(ImGui::GetStyle().Colors[ImGuiCol_WindowBg].x < 0.5F); }

void load_fonts() {
  for (const std::string_view face : {embedded::text_font(), embedded::bold_font(), embedded::mono_font()}) {
    add_font(face, false);
    add_font(embedded::symbol_font(), true);
  }
}

void apply_theme(bool dark, float scale) {
  ImGuiStyle style;
  set_metrics(style);
  set_colours(style, palette(dark));
  style.ScaleAllSizes(scale);
  style.FontSizeBase = font_size;
  style.FontScaleMain = scale;
  ImGui::GetStyle() = style;
  set_plot_style(ImPlot::GetStyle(), palette(dark));
}

ImFont* bold_font() { return font_at(1); }
ImFont* mono_font() { return font_at(2); }

ImU32 colour_of(Severity severity) {
  if (severity == Severity::error) return palette().error;
  return severity == Severity::warning ? palette().warning : palette().muted;
}

ImU32 colour_of(Verdict verdict) {
  if (verdict == Verdict::ok) return palette().good;
  return verdict == Verdict::unknown ? palette().warning : palette().error;
}

ImU32 colour_of_order(DimsView order) {
  if (is_contiguous_order(order)) return palette().contiguous;
  return is_channels_last_order(order) ? palette().channels_last : palette().other_order;
}

const char* symbol_of(Severity severity) {
  if (severity == Severity::error) return "✖";
  return severity == Severity::warning ? "▲" : "○";
}

const char* symbol_of(Verdict verdict) {
  if (verdict == Verdict::ok) return "✔";
  return verdict == Verdict::unknown ? "▲" : "✖";
}

ImU32 with_alpha(ImU32 colour, float alpha) {
  return (colour & ~IM_COL32_A_MASK) | (static_cast<ImU32>(std::lround(alpha * 255)) << IM_COL32_A_SHIFT);
}

ImU32 blend(ImU32 from, ImU32 to, float share) {
  const ImVec4 a = ImGui::ColorConvertU32ToFloat4(from);
  const ImVec4 b = ImGui::ColorConvertU32ToFloat4(to);
  return ImGui::ColorConvertFloat4ToU32(
      {std::lerp(a.x, b.x, share), std::lerp(a.y, b.y, share), std::lerp(a.z, b.z, share), std::lerp(a.w, b.w, share)});
}

ImU32 heat_colour(float share) {
  static constexpr std::array stops{rgb(0x1c2460), rgb(0x2f5c9c), rgb(0x2a9a98), rgb(0x86c85c), rgb(0xfae648)};
  const float position = (share > 0 ? std::min(share, 1.0F) : 0.0F) * (stops.size() - 1);
  const std::size_t low = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  return blend(stops[low], stops[low + 1], position - static_cast<float>(low));
}

ImU32 ink_on(ImU32 background) {
  const ImVec4 colour = ImGui::ColorConvertU32ToFloat4(background);
  const float lightness = 0.3F * colour.x + 0.59F * colour.y + 0.11F * colour.z;
  return lightness > 0.5F ? IM_COL32_BLACK : IM_COL32_WHITE;
}

}  // namespace dimscope
