#include <algorithm>
#include <cmath>
#include <ranges>

#include "views/panels/controls.hpp"

namespace dimscope {
namespace {

bool takes_enter() {
  return ImGui::IsKeyPressed(ImGuiKey_Enter, false) && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
}

void draw_card(const Frame& frame, const BundledExample& example, float width) {
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const ImVec2 size{width, em(4.5F)};
  const bool is_first = &example == &frame.state.examples.front();
  if (ImGui::Button("##example", size) || (is_first && takes_enter())) {
    frame.actions.push(action::Open{example.request});
  }
  landmark("example", example.title);
  tooltip(example.summary);
  ImDrawList& canvas = *ImGui::GetWindowDrawList();
  const float margin = em(0.6F);
  const ImVec4 clip{corner.x, corner.y, corner.x + size.x - margin / 2, corner.y + size.y - margin};
  canvas.AddText(bold_font(), em(), {corner.x + margin, corner.y + margin}, palette().text, example.title.c_str(),
                 nullptr, 0, &clip);
  canvas.AddText(nullptr, em(0.93F), {corner.x + margin, corner.y + em(1.95F)}, palette().muted,
                 example.summary.c_str(), nullptr, width - 2 * margin, &clip);
}

void draw_examples(const Frame& frame) {
  const float room = ImGui::GetContentRegionAvail().x;
  const float gap = ImGui::GetStyle().ItemSpacing.x;
  const float columns = std::max(1.0F, std::floor(room / em(24)));
  const float width = std::floor((room - gap * (columns - 1)) / columns);
  const auto& examples = frame.state.examples;
  for (std::size_t index = 0; index < examples.size(); ++index) {
    if (index == 0 || examples[index].group != examples[index - 1].group) {
      ImGui::Spacing();
      heading(examples[index].group.c_str());
    } else {
      same_line_if_fits(width - 1);
    }
    const auto id = Scoped::id(index);
    draw_card(frame, examples[index], width);
  }
}

void draw_recent_files(const Frame& frame) {
  const auto& files = frame.state.settings.recent_files;
  if (files.empty()) return;
  ImGui::Spacing();
  heading("Recent");
  for (const std::filesystem::path file : files | std::views::take(5)) {
    if (link(file.filename().string())) frame.actions.push(action::UseFile{FileUse::open, file});
    landmark("recent", file.filename().string());
    ImGui::SameLine();
    elided(file.parent_path().string(), palette().muted);
  }
}

}  // namespace

void draw_start_page(const Frame& frame) {
  const float room = ImGui::GetContentRegionAvail().x;
  const float width = std::min(room, em(76));
  ImGui::SetCursorPos({ImGui::GetCursorPosX() + (room - width) / 2, em(1.5F)});
  if (ImGui::BeginChild("page", {width, 0}, ImGuiChildFlags_AutoResizeY | ImGuiChildFlags_NavFlattened)) {
    {
      const auto font = Scoped::font(bold_font(), 2);
      text("dimscope");
    }
    muted("Which pass broke this tensor, and what will the runtime do about it?");
    ImGui::Spacing();
    command_button(frame, "file.open", "Open a file…");
    ImGui::SameLine();
    wrapped("or drop a .pte, a .pt2 or a trace here. To capture a trace of your own compile, run", palette().muted);
    constexpr const char* capture = "python -m dimscope export.py";
    {
      const auto font = Scoped::font(mono_font());
      same_line_if_fits(width_of(capture));
      if (link(capture)) frame.actions.push(action::Copy{capture});
    }
    tooltip("Copy");
    muted("Enter opens the first example, and Ctrl+P finds any other.");
    draw_recent_files(frame);
    draw_examples(frame);
  }
  ImGui::EndChild();
}

}  // namespace dimscope
