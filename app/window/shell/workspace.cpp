#include "app/window/shell/workspace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "views/panels/controls.hpp"
#include "views/panels/split.hpp"

namespace dimscope {
namespace {

/// The tab that the command `id` chooses. The state says which tab is in front, not ImGui.
void tab(const Frame& frame, const char* id, const std::string& label) {
  const Command& choice = command(id);
  const bool in_front = choice.checked(frame.state);
  const auto fill = Scoped::colour(ImGuiCol_Button, 0);
  const auto ink = Scoped::colour(ImGuiCol_Text, in_front ? palette().text : palette().muted);
  if (ImGui::Button(fmt::format("{}###{}", label, id).c_str())) invoke(choice, frame.state, frame.actions);
  landmark("tab", id);
  const ImVec2 end = ImGui::GetItemRectMax();
  if (in_front) {
    ImGui::GetWindowDrawList()->AddRectFilled({ImGui::GetItemRectMin().x, end.y - em(0.14F)}, end, palette().accent);
  }
  tooltip(shortcut_text(choice));
}

void tab_row(const Frame& frame, std::initializer_list<std::pair<const char*, std::string>> tabs) {
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float y = corner.y + ImGui::GetFrameHeight() - 1;
  ImGui::GetWindowDrawList()->AddLine({corner.x, y}, {corner.x + ImGui::GetContentRegionAvail().x, y},
                                      palette().border);
  for (const auto& each : tabs) {
    if (&each != tabs.begin()) ImGui::SameLine(0, em(0.1F));
    if (ImGui::GetContentRegionAvail().x < width_of(each.second) + em()) ImGui::NewLine();
    tab(frame, each.first, each.second);
  }
}

std::string with_count(const char* label, std::size_t count) {
  return count == 0 ? label : fmt::format("{} ({})", label, count);
}

}  // namespace

void Workspace::draw(const Frame& frame) {
  const AppState& state = frame.state;
  move_focus(state);
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const ImVec2 room = ImGui::GetContentRegionAvail();
  if (state.filling && (state.filling != Panel::passes || state.subject->document->trace)) {
    return draw_panel(frame, *state.filling, corner, room);
  }

  const Settings& settings = state.settings;
  const float gap = std::round(em(0.3F));
  // On a large screen the outer panels have no use for their whole share.
  const float across = std::min(room.x, em(86) + room.x / 5);
  const float down = std::min(room.y, em(36) + room.y / 3);
  const float left = state.shows(Panel::passes) ? std::min(across * settings.left_share, room.x * 0.7F) + gap : 0;
  const float right =
      state.shows(Panel::inspector) ? std::min(across * settings.right_share, room.x * 0.9F - left) + gap : 0;
  const float tabs_alone = ImGui::GetFrameHeight() + ImGui::GetStyle().WindowPadding.y;
  const float lower = state.shows(Panel::lower) ? down * settings.bottom_share : tabs_alone;
  const float upper = room.y - lower - gap;
  const float inner = room.x - right;
  const auto in = [](float Settings::* share) { return [share](Settings& edited) -> float& { return edited.*share; }; };

  draw_panel(frame, Panel::main, {corner.x + left, corner.y}, {inner - left, upper});
  draw_panel(frame, Panel::lower, {corner.x, corner.y + upper + gap}, {inner, lower});
  if (state.shows(Panel::lower)) {
    divider(frame, "bottom", {corner.x, corner.y + upper}, {inner, gap}, -down, in(&Settings::bottom_share));
  }
  if (state.shows(Panel::passes)) {
    draw_panel(frame, Panel::passes, corner, {left - gap, upper});
    divider(frame, "left", {corner.x + left - gap, corner.y}, {gap, upper}, across, in(&Settings::left_share));
  }
  if (state.shows(Panel::inspector)) {
    draw_panel(frame, Panel::inspector, {corner.x + inner + gap, corner.y}, {right - gap, room.y});
    divider(frame, "right", {corner.x + inner, corner.y}, {gap, room.y}, -across, in(&Settings::right_share));
  }
}

/// The arrow keys follow the tab that was last chosen.
void Workspace::move_focus(const AppState& state) {
  if (std::exchange(lower_tab_, state.lower_tab) != state.lower_tab && state.lower_tab != LowerTab::tensor &&
      state.lower_tab != LowerTab::source) {
    to_focus_ = Panel::lower;
  }
  if (std::exchange(main_tab_, state.main_tab) != state.main_tab) to_focus_ = Panel::main;
  if (std::exchange(shows_table_, state.settings.shows_table) && !shows_table_) to_focus_ = Panel::main;
  if (std::exchange(subject_, state.subject).lock() != state.subject) {
    program_ = {};
    memory_ = {};
    overview_ = {};
    to_focus_ = Panel::main;
  }
  if (!state.shows(focused_) && !state.filling) to_focus_ = Panel::main;
  if (state.cued(Cue::search)) to_focus_.reset();
  if (!state.cued(Cue::next_panel)) return;
  // The inspector has no list to move in.
  to_focus_ = focused_ == Panel::main && state.shows(Panel::lower) ? Panel::lower : Panel::passes;
  if (focused_ == Panel::passes || !state.shows(*to_focus_)) to_focus_ = Panel::main;
}

void Workspace::draw_panel(const Frame& frame, Panel panel, ImVec2 corner, ImVec2 size) {
  constexpr const char* names[] = {"passes", "main", "lower", "inspector"};
  const bool is_only_tabs = panel == Panel::lower && !frame.state.shows(panel) && !frame.state.filling;
  const ImVec2 padding = ImGui::GetStyle().WindowPadding;
  ImGui::SetCursorScreenPos({std::floor(corner.x), std::floor(corner.y)});
  if (to_focus_ == panel && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup)) {
    ImGui::SetNextWindowFocus();
    to_focus_.reset();
  }
  ImGui::PushStyleColor(ImGuiCol_ChildBg, palette().panel);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding,
                      {padding.x, panel == Panel::main || panel == Panel::lower ? padding.y / 2 : padding.y});
  const bool is_visible = ImGui::BeginChild(
      names[std::to_underlying(panel)], {std::max(std::floor(size.x), 1.0F), std::max(std::floor(size.y), 1.0F)},
      ImGuiChildFlags_AlwaysUseWindowPadding, is_only_tabs ? ImGuiWindowFlags_NoScrollbar : 0);
  ImGui::PopStyleVar();
  ImGui::PopStyleColor();
  if (ImGui::IsWindowFocused(ImGuiFocusedFlags_ChildWindows)) focused_ = panel;
  if (is_visible && panel == Panel::passes) draw_passes(frame);
  if (is_visible && panel == Panel::main) draw_main_tabs(frame);
  if (is_visible && panel == Panel::lower) draw_lower_tabs(frame);
  if (is_visible && panel == Panel::inspector) draw_inspector(frame);
  ImGui::EndChild();
  if (focused_ != panel || panel == Panel::inspector) return;
  ImGui::GetWindowDrawList()->AddRect({ImGui::GetItemRectMin().x - 1, ImGui::GetItemRectMin().y - 1},
                                      {ImGui::GetItemRectMax().x + 1, ImGui::GetItemRectMax().y + 1},
                                      with_alpha(palette().accent, 0.45F));
}

void Workspace::draw_main_tabs(const Frame& frame) {
  tab_row(frame, {{"view.graph", "Graph"},
                  {"view.compare", "Before and after"},
                  {"view.nodes", "Nodes"},
                  {"view.layouts", "Layouts"},
                  {"view.program", "Program"},
                  {"view.memory", "Memory"},
                  {"view.accuracy", "Accuracy"},
                  {"view.overview", "Overview"}});
  draw_method_choice(frame);
  const MainTab shown = frame.state.main_tab;
  const auto id = Scoped::id(std::to_underlying(shown));
  if (frame.state.settings.shows_table && (shown == MainTab::graph || shown == MainTab::compare)) {
    return split(frame, "table", Split::stacked, 0.62F, [&] { draw_main_view(frame); }, [&] { draw_nodes(frame); });
  }
  if (ImGui::BeginChild("view")) draw_main_view(frame);
  ImGui::EndChild();
}

void Workspace::draw_main_view(const Frame& frame) {
  switch (frame.state.main_tab) {
    case MainTab::graph:
      return draw_graph(frame, graph_);
    case MainTab::compare:
      return draw_comparison(frame, comparison_);
    case MainTab::nodes:
      return draw_nodes(frame);
    case MainTab::layouts:
      return draw_layouts(frame);
    case MainTab::program:
      return draw_program(frame, program_);
    case MainTab::memory:
      return draw_memory(frame, memory_);
    case MainTab::accuracy:
      return draw_accuracy(frame, accuracy_);
    case MainTab::overview:
      return draw_overview(frame, overview_);
  }
}

void Workspace::draw_lower_tabs(const Frame& frame) {
  const AppState& state = frame.state;
  const auto tells = [](const NodeChange& change) { return is_telling(change); };
  const std::size_t changes = state.scene->diff ? std::ranges::count_if(state.scene->diff->changes, tells) : 0;
  tab_row(frame, {{"view.findings", with_count("Findings", state.diagnosis ? state.diagnosis->findings.size() : 0)},
                  {"view.changes", with_count("Changes", changes)},
                  {"view.tensor", "Tensor"},
                  {"view.source", "Source"},
                  {"view.log", "Log"}});
  if (!state.shows(Panel::lower) && !state.filling) return;
  ImGui::SameLine(ImGui::GetWindowWidth() - em(2.6F));
  {
    const auto fill = Scoped::colour(ImGuiCol_ButtonActive, 0);
    command_button(frame, state.filling ? "fill.lower" : "panel.lower", "✕");
  }
  const auto id = Scoped::id(std::to_underlying(state.lower_tab));
  if (ImGui::BeginChild("view")) {
    if (state.lower_tab == LowerTab::findings) draw_findings(frame);
    if (state.lower_tab == LowerTab::changes) draw_changes(frame, changes_);
    if (state.lower_tab == LowerTab::tensor) draw_tensor(frame, tensor_);
    if (state.lower_tab == LowerTab::source) draw_source(frame);
    if (state.lower_tab == LowerTab::log) draw_log(frame);
  }
  ImGui::EndChild();
}

}  // namespace dimscope
