#include "app/window/shell/shell.hpp"

#include <imgui_internal.h>
#include <implot.h>

#include <algorithm>

#include "app/window/shell/bars.hpp"
#include "app/window/shell/shortcuts.hpp"
#include "views/panels/controls.hpp"

namespace dimscope {
namespace {

/// ImGui's own arrow keys serve in menus and on the start page. Elsewhere they would fight with ours.
void choose_navigation(const AppState& state) {
  const bool has_menu = ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
  const bool is_imguis = ImGui::GetTopMostPopupModal() == nullptr && (has_menu || !state.subject);
  ImGuiIO& io = ImGui::GetIO();
  io.ConfigFlags =
      (io.ConfigFlags & ~ImGuiConfigFlags_NavEnableKeyboard) | (is_imguis ? ImGuiConfigFlags_NavEnableKeyboard : 0);
  if (!is_imguis) ImGui::SetNavCursorVisible(false);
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
  if (ImGui::BeginChild("body", {0, height}, ImGuiChildFlags_NavFlattened,
                        frame.state.subject ? ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse : 0)) {
    if (frame.state.scene && frame.state.subject) {
      workspace_.draw(frame);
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
  choose_navigation(frame.state);
  ImGui::End();
}

}  // namespace dimscope
