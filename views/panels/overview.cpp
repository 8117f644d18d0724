#include <algorithm>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/panels/page_table.hpp"

namespace dimscope {
namespace {

constexpr std::size_t first_rows = 6;

void draw_title(const page::Table& table, std::size_t index, OverviewViewport& viewport) {
  bold(table.caption);
  if (table.rows.size() <= first_rows) return;
  same_line_if_fits(em(8));
  if (link(viewport.whole ? "Back to the overview" : fmt::format("Show all {}", table.rows.size()))) {
    viewport.whole = viewport.whole ? std::nullopt : std::optional(index);
  }
  landmark("whole", std::to_string(index));
}

float height_for(const page::Table& table) {
  const float row = ImGui::GetTextLineHeight() + 2 * ImGui::GetStyle().CellPadding.y;
  return static_cast<float>(std::min(table.rows.size(), first_rows) + 1) * row + 2;
}

void draw_capture_advice(const Frame& frame) {
  wrapped("A program does not record its passes, its names or why an operator was not delegated. Capture its compile:",
          palette().muted);
  const auto font = Scoped::font(mono_font(), 0.9F);
  constexpr const char* capture = "python -m dimscope export.py";
  if (link(capture)) frame.actions.push(action::Copy{capture});
  tooltip("Copy");
}

}  // namespace

void draw_overview(const Frame& frame, OverviewViewport& viewport) {
  if (!frame.state.overview) return;
  const std::vector<page::Table>& tables = *frame.state.overview;
  if (tables.empty() && !require_program(frame)) return;
  viewport.orders.resize(tables.size());
  for (std::size_t index = 0; index < tables.size(); ++index) {
    if (viewport.whole && viewport.whole != index) continue;
    const auto id = Scoped::id(index);
    draw_title(tables[index], index, viewport);
    if (ImGui::BeginChild("rows", {0, viewport.whole ? 0 : height_for(tables[index])})) {
      draw_table(frame, tables[index], viewport.orders[index], frame.state.overview);
    }
    ImGui::EndChild();
    if (!viewport.whole) ImGui::Spacing();
  }
  if (!frame.subject().document->trace && !viewport.whole) draw_capture_advice(frame);
}

}  // namespace dimscope
