#include "app/window/shell/shell.hpp"

#include <implot.h>

#include <algorithm>
#include <cmath>

#include "app/window/shell/bars.hpp"
#include "app/window/shell/shortcuts.hpp"
#include "model/base/text.hpp"
#include "views/panels/controls.hpp"

namespace dimscope {
namespace {

template <class Draw>
void panel(const char* id, ImVec2 corner, ImVec2 size, Draw draw) {
  ImGui::SetCursorScreenPos({std::floor(corner.x), std::floor(corner.y)});
  ImGui::PushStyleColor(ImGuiCol_ChildBg, palette().panel);
  const ImVec2 whole{std::max(std::floor(size.x), 1.0F), std::max(std::floor(size.y), 1.0F)};
  const bool visible = ImGui::BeginChild(id, whole, ImGuiChildFlags_AlwaysUseWindowPadding);
  ImGui::PopStyleColor();
  if (visible) draw();
  ImGui::EndChild();
}

/// The gap between two panels. Dragging it by `per_share` changes `share` by 1.
void splitter(const Frame& frame, const char* id, ImVec2 corner, ImVec2 size, float Settings::* share,
              float per_share) {
  const bool is_upright = size.y > size.x;
  ImGui::SetCursorScreenPos(corner);
  ImGui::InvisibleButton(id, {std::max(size.x, 1.0F), std::max(size.y, 1.0F)});
  landmark("splitter", id);
  if (!ImGui::IsItemHovered() && !ImGui::IsItemActive()) return;
  ImGui::SetMouseCursor(is_upright ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  ImGui::GetWindowDrawList()->AddRectFilled(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
                                            with_alpha(palette().accent, 0.6F));
  const float moved = is_upright ? ImGui::GetIO().MouseDelta.x : ImGui::GetIO().MouseDelta.y;
  if (!ImGui::IsItemActive() || moved == 0) return;
  frame.actions.edit([=](AppState& state) {
    state.settings.*share =
        std::clamp(state.settings.*share + moved / per_share, Settings::least_share, Settings::most_share);
  });
}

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
    if (&each != tabs.begin()) ImGui::SameLine(0, em(0.2F));
    tab(frame, each.first, each.second);
  }
}

std::string with_count(const char* label, std::size_t count) {
  return count == 0 ? label : fmt::format("{} ({})", label, count);
}

}  // namespace

Shell::Shell(Controller& controller) : controller_(controller) {
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  io.LogFilename = nullptr;
  // A blinking cursor would need frames while nothing happens.
  io.ConfigInputTextCursorBlink = false;
  load_fonts();
  ImPlot::CreateContext();
}

Shell::~Shell() { ImPlot::DestroyContext(); }

bool Shell::frame(float monitor_scale) {
  const bool has_news = controller_.poll();
  const AppState& state = controller_.state();
  const std::pair theme{state.settings.dark, monitor_scale * state.settings.zoom};
  if (std::exchange(theme_, theme) != theme) apply_theme(theme.first, theme.second);
  if (subject_.lock() != state.subject) {
    subject_ = state.subject;
    program_ = {};
    memory_ = {};
  }

  Actions actions;
  const Frame frame{state, actions};
  begin_frame_keeping_chords();
  draw_window(frame);
  ImGui::Render();
  const bool acted = !actions.empty() || (state.scene_is_current && !state.cues.empty());
  controller_.finish_frame(actions);
  return has_news || acted;
}

void Shell::draw_window(const Frame& frame) {
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
  {
    const auto padding = Scoped::style(ImGuiStyleVar_WindowPadding, {0, 0});
    const auto height = Scoped::style(ImGuiStyleVar_FramePadding, {em(0.5F), em(0.55F)});
    ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, 0);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
    ImGui::Begin("dimscope", nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_MenuBar |
                     ImGuiWindowFlags_NoScrollWithMouse | ImGuiWindowFlags_NoBringToFrontOnFocus);
    ImGui::PopStyleVar(2);
  }
  draw_menu_bar(frame);
  draw_banner(frame);
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float height = std::max(room.y - ImGui::GetFrameHeight(), 1.0F);
  if (ImGui::BeginChild("body", {0, height}, 0,
                        frame.state.subject ? ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse : 0)) {
    if (frame.state.scene) {
      draw_workspace(frame);
    } else if (frame.state.subject || frame.state.activity) {
      empty_state(frame.state.activity ? frame.state.activity->label + "…" : "Nothing to draw",
                  "Esc cancels. Ctrl+O opens another file.");
    } else {
      draw_start_page(frame);
    }
  }
  ImGui::EndChild();
  ImGui::SetCursorScreenPos({corner.x, corner.y + height});
  draw_status_bar(frame);
  follow_shortcuts(frame);
  dialogs_.draw(frame);
  ImGui::End();
}

void Shell::draw_workspace(const Frame& frame) {
  const Settings& settings = frame.state.settings;
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const float gap = std::round(em(0.3F));
  // On a large screen the outer panels have no use for their whole share.
  const float across = std::min(room.x, em(86) + room.x / 5);
  const float down = std::min(room.y, em(36) + room.y / 3);
  const float left = across * settings.left_share;
  const float right = std::min(across * settings.right_share, room.x * 0.9F - left);
  const float lower = down * settings.bottom_share;
  const float upper = room.y - lower - gap;
  const float inner = room.x - right - gap;

  panel("passes", corner, {left, upper}, [&] { draw_passes(frame); });
  panel("main", {corner.x + left + gap, corner.y}, {inner - left - gap, upper}, [&] { draw_main_tabs(frame); });
  panel("lower", {corner.x, corner.y + upper + gap}, {inner, lower}, [&] { draw_lower_tabs(frame); });
  panel("inspector", {corner.x + inner + gap, corner.y}, {right, room.y}, [&] { draw_inspector(frame); });
  splitter(frame, "left", {corner.x + left, corner.y}, {gap, upper}, &Settings::left_share, across);
  splitter(frame, "right", {corner.x + inner, corner.y}, {gap, room.y}, &Settings::right_share, -across);
  splitter(frame, "bottom", {corner.x, corner.y + upper}, {inner, gap}, &Settings::bottom_share, -down);
}

void Shell::draw_main_tabs(const Frame& frame) {
  tab_row(frame, {{"view.graph", "Graph"},
                  {"view.compare", "Before and after"},
                  {"view.nodes", "Nodes"},
                  {"view.program", "Program"},
                  {"view.memory", "Memory"},
                  {"view.accuracy", "Accuracy"}});
  const MainTab shown = frame.state.main_tab;
  const float room = ImGui::GetContentRegionAvail().y;
  // Where there is room, the node table stands under the graph.
  const bool shows_both = shown == MainTab::graph && room > em(36);
  const auto id = Scoped::id(std::to_underlying(shown));
  if (ImGui::BeginChild("view", {0, shows_both ? room * 0.68F : 0})) {
    if (shown == MainTab::graph) draw_graph(frame, graph_);
    if (shown == MainTab::compare) draw_comparison(frame, comparison_);
    if (shown == MainTab::nodes) draw_nodes(frame);
    if (shown == MainTab::program) draw_program(frame, program_);
    if (shown == MainTab::memory) draw_memory(frame, memory_);
    if (shown == MainTab::accuracy) draw_accuracy(frame, accuracy_);
  }
  ImGui::EndChild();
  if (!shows_both) return;
  if (ImGui::BeginChild("nodes")) draw_nodes(frame);
  ImGui::EndChild();
}

void Shell::draw_lower_tabs(const Frame& frame) {
  const AppState& state = frame.state;
  tab_row(frame, {{"view.findings", with_count("Findings", state.diagnosis ? state.diagnosis->findings.size() : 0)},
                  {"view.changes", with_count("Changes", state.scene->diff ? state.scene->diff->changes.size() : 0)},
                  {"view.tensor", "Tensor"},
                  {"view.log", "Log"}});
  const auto id = Scoped::id(std::to_underlying(state.lower_tab));
  if (ImGui::BeginChild("view")) {
    if (state.lower_tab == LowerTab::findings) draw_findings(frame);
    if (state.lower_tab == LowerTab::changes) draw_changes(frame, changes_);
    if (state.lower_tab == LowerTab::tensor) draw_tensor(frame, tensor_);
    if (state.lower_tab == LowerTab::log) draw_log(frame);
  }
  ImGui::EndChild();
}

}  // namespace dimscope
