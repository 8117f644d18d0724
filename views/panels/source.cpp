
#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/panels/split.hpp"

namespace dimscope {
namespace {

void draw_file(const Frame& frame, const SourceView& view) {
  bold(view.title);
  ImGui::SameLine();
  elided(view.source.location(), palette().accent);
  landmark("source", view.title);
  tooltip("Open in your editor");
  if (ImGui::IsItemClicked()) frame.actions.push(action::OpenInEditor{view.source});
  if (!view.remark.empty()) wrapped(view.remark, palette().muted);
  const auto font = Scoped::font(mono_font(), 0.93F);
  const auto spacing = Scoped::style(ImGuiStyleVar_ItemSpacing, {em(0.8F), em(0.1F)});
  const auto id = Scoped::id(view.source.location().c_str());
  if (ImGui::BeginChild("lines", {}, 0, ImGuiWindowFlags_HorizontalScrollbar)) {
    const auto cited = static_cast<std::size_t>(view.source.line - view.first_line);
    visible_rows(view.lines.size(), cited, [&](std::size_t index) {
      row(index == cited);
      if (index == cited) landmark("cited", view.lines[index]);
      muted(fmt::format("{:>4}", view.first_line + index));
      ImGui::SameLine();
      text(view.lines[index]);
    });
  }
  ImGui::EndChild();
}

}  // namespace

void draw_source(const Frame& frame) {
  const std::vector<SourceView>& sources = frame.state.sources;
  if (sources.empty()) {
    const bool has_lines = frame.subject().document->trace != nullptr;
    return empty_state("No source to show", has_lines ? "Select an operator, or step to a pass."
                                                      : "A program holds no source lines. A trace does.");
  }
  if (sources.size() == 1) return draw_file(frame, sources.front());
  split(
      frame, "source", Split::side_by_side, 0.5F, [&] { draw_file(frame, sources[0]); },
      [&] { draw_file(frame, sources[1]); });
}

}  // namespace dimscope
