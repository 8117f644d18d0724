#include "app/window/shell/bars.hpp"

#include <utility>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/reports/accuracy_report.hpp"
#include "views/reports/report.hpp"

namespace dimscope {
namespace {

void recent_files_menu(const Frame& frame) {
  const auto& files = frame.state.settings.recent_files;
  const bool open = ImGui::BeginMenu("Open recent", !files.empty());
  landmark("menu", "recent");
  if (!open) return;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto id = Scoped::id(index);
    if (row(false)) frame.actions.push(action::UseFile{FileUse::open, files[index]});
    landmark("recent", std::to_string(index));
    text(files[index]);
  }
  ImGui::EndMenu();
}

const char* export_label(FileUse use) {
  if (use == FileUse::diff) return "Export changes";
  if (use == FileUse::tensor) return "Export tensor";
  return use == FileUse::svg ? "Export graph" : "Export findings";
}

void draw_run_controls(const Frame& frame) {
  const AppState& state = frame.state;
  constexpr const char* rules[] = {"Real layout checks", "What if: equal strides", "What if: size 1 ignored"};
  const std::pair<const char*, std::string> choices[] = {
      {"Run/Release", "ExecuTorch " + to_string(state.target.release)},
      {"Run/Kernels", state.target.kernels == KernelLibrary::wheel ? "PyPI's kernels" : "Portable kernels"},
      {"Run/Layout rule", rules[std::to_underlying(state.target.rule)]}};
  std::pair run{"run.run", "▶ Run"};
  if (state.run && state.run->state == Run::State::paused) run.second = "▶ Continue";
  if (state.running) run = {"run.cancel", "Pause"};
  const bool is_refused = state.run && state.run->can_go_on;
  const std::pair<const char*, const char*> buttons[] = {
      run,
      {"run.back", "Step back"},
      is_refused ? std::pair{"run.go_on", "Go on"} : std::pair{"run.step", "Step"},
      {"export.screen", export_label(what_is_on_screen(state))}};

  const ImGuiStyle& style = ImGui::GetStyle();
  float choices_width = 0;
  for (const auto& [menu, preview] : choices) choices_width += combo_width(preview) + style.ItemSpacing.x;
  float buttons_width = 0;
  for (const auto& [id, label] : buttons) {
    buttons_width += width_of(label) + 2 * style.FramePadding.x + style.ItemSpacing.x;
  }

  // In a narrow window these give way; the Run menu has them all.
  const float room = ImGui::GetContentRegionAvail().x;
  if (buttons_width > room) return;
  const bool has_choices = choices_width + buttons_width <= room;
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + room - buttons_width - (has_choices ? choices_width : 0));
  const float top = em(0.28F);
  for (const auto& [menu, preview] : choices) {
    ImGui::SetCursorPosY(top);
    if (has_choices) command_combo(frame, menu, preview);
  }
  for (const auto& [id, label] : buttons) {
    ImGui::SetCursorPosY(top);
    command_button(frame, id, label);
  }
}

/// The static check compares no values, so its "no fault" must give way to what the Accuracy tab has measured.
const Accuracy* accuracy_lost_since_check(const AppState& state) {
  if (state.diagnosed_by_run || state.diagnosis->has_error() || !state.accuracy) return nullptr;
  const Accuracy* accuracy = state.accuracy->accuracy.get();
  return accuracy != nullptr && accuracy->sqnr() < accuracy->goal() ? accuracy : nullptr;
}

void draw_verdict(const Frame& frame) {
  const AppState& state = frame.state;
  if (!state.diagnosis) return;
  const Diagnosis& found = *state.diagnosis;
  const std::string sentence = verdict_sentence(found, state.target, state.subject->document->program != nullptr);
  if (const Accuracy* lost = accuracy_lost_since_check(state)) {
    text(fmt::format("{} Quantizing leaves the output {} against the float model", symbol_of(Severity::warning),
                     decibels_text(lost->sqnr())),
         colour_of(Severity::warning));
    landmark("status", "accuracy");
  } else {
    text(fmt::format("{} {}", symbol_of(found.verdict), sentence), colour_of(found.verdict));
  }
  if (ImGui::IsItemClicked()) frame.actions.show_finding(0);
  ImGui::SameLine(0, em(1.5F));
}

void draw_activity(const Frame& frame, const Activity& activity) {
  if (link("Cancel")) frame.actions.push(action::Cancel{});
  landmark("status", "cancel");
  ImGui::SameLine();
  // A negative share makes the bar run to and fro.
  const float share = activity.share >= 0 ? activity.share : -static_cast<float>(ImGui::GetTime());
  ImGui::ProgressBar(share, {em(7), ImGui::GetFrameHeight() - em(0.2F)}, "");
  ImGui::SameLine();
  elided(activity.label + "…");
}

}  // namespace

void draw_menu_bar(const Frame& frame) {
  if (!ImGui::BeginMenuBar()) return;
  ImGui::SetCursorPosX(em(0.6F));
  constexpr std::pair<const char*, ImGuiKey> menus[] = {
      {"File", ImGuiKey_F},    {"View", ImGuiKey_V}, {"Go", ImGuiKey_G},  {"Graph", ImGuiKey_A},
      {"Compare", ImGuiKey_C}, {"Run", ImGuiKey_R},  {"Help", ImGuiKey_H}};
  for (const auto& [menu, key] : menus) {
    if (ImGui::IsKeyChordPressed(ImGuiMod_Alt | key) && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup)) {
      ImGui::OpenPopup(menu);
      ImGui::SetNavCursorVisible(true);
    }
    ImGui::SetCursorPosY(em(0.28F));
    const bool open = ImGui::BeginMenu(menu);
    landmark("menu", menu);
    if (!open) continue;
    if (menu == std::string_view("File")) recent_files_menu(frame);
    menu_items(frame, menu);
    ImGui::EndMenu();
  }
  if (frame.state.subject) draw_run_controls(frame);
  ImGui::EndMenuBar();
}

void draw_banner(const Frame& frame) {
  const auto& banner = frame.state.banner;
  if (!banner) return;
  const ImU32 colour = banner->is_error ? palette().error : palette().accent;
  const auto fill = Scoped::colour(ImGuiCol_ChildBg, blend(palette().panel, colour, 0.16F));
  if (ImGui::BeginChild("banner", {}, ImGuiChildFlags_AutoResizeY | ImGuiChildFlags_AlwaysUseWindowPadding)) {
    const float right = ImGui::GetWindowWidth() - em(4.5F);
    ImGui::PushTextWrapPos(right - em());
    text((banner->is_error ? "✖ " : "") + banner->text.substr(0, 1000));
    ImGui::PopTextWrapPos();
    ImGui::SameLine(right);
    if (link("Dismiss")) frame.actions.edit([](AppState& state) { state.banner.reset(); });
    landmark("banner", "dismiss");
  }
  ImGui::EndChild();
}

void draw_status_bar(const Frame& frame) {
  const AppState& state = frame.state;
  ImGui::SetCursorPosX(em(0.6F));
  ImGui::AlignTextToFramePadding();
  draw_verdict(frame);
  if (state.run) {
    text(state.run->summary);
    ImGui::SameLine(0, em(1.5F));
  }
  // Work that is over within a blink would only make the bar flicker.
  float& busy_seconds = *ImGui::GetStateStorage()->GetFloatRef(ImGui::GetID("busy"));
  busy_seconds = state.activity ? busy_seconds + std::min(ImGui::GetIO().DeltaTime, 0.1F) : 0;
  if (busy_seconds > 0.2F) {
    draw_activity(frame, *state.activity);
  } else {
    elided(state.status.empty() ? "Ctrl+P lists every command" : state.status,
           state.status.empty() ? palette().muted : palette().accent);
  }
}

}  // namespace dimscope
