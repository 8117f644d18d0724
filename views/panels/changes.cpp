#include <algorithm>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/panels/page_table.hpp"
#include "views/reports/overview_tables.hpp"
#include "views/reports/page_parts.hpp"

namespace dimscope {
namespace {

std::string field_text(const ChangeGroup& group) {
  return group.change.field == "node" ? std::string(name_of(group.nodes.front()->kind)) : group.change.field;
}

std::string value_text(const ChangeGroup& group, const FieldValue& value) {
  if (group.change.field == "node") return "";
  return group.varies ? "various" : value.text.value_or("–");
}

std::string after_text(const ChangeGroup& group) {
  return value_text(group, group.change.after) + (group.change.remark.empty() ? "" : "  " + group.change.remark);
}

SortKey sort_key(const ChangeGroup& group, std::string_view column) {
  if (column == "Count") return {static_cast<double>(group.nodes.size())};
  if (column == "Operator") return {.text = group.op};
  if (column == "Node") return {.text = nodes_text(group)};
  if (column == "Change") return {.text = field_text(group)};
  return {.text = column == "Before" ? value_text(group, group.change.before) : after_text(group)};
}

/// Each click goes on to the group's next node.
void select_next(const Frame& frame, const ChangeGroup& group, const NodeChange* current) {
  const StepScene& scene = frame.scene();
  const std::optional<std::size_t> place = place_of(group.nodes, current);
  const NodeChange& next = *group.nodes[place ? (*place + 1) % group.nodes.size() : 0];
  if (next.after) {
    frame.actions.select(frame.here(next.after->id));
  } else if (scene.before.subject == frame.state.subject) {
    frame.actions.select({scene.before.step_id, next.before->id});
  }
}

/// Returns whether it was clicked.
bool draw_row(const ChangeGroup& group, bool is_selected) {
  const ImU32 ink = group.is_telling ? 0 : palette().muted;
  ImGui::TableNextColumn();
  const bool is_clicked = row(is_selected);
  landmark("change", group.nodes.front()->node().name + "." + group.change.field);
  text(fmt::format("{} ×", group.nodes.size()), ink);
  if (ImGui::TableNextColumn()) elided_name(group.op, ink);
  if (ImGui::TableNextColumn()) {
    elided(field_text(group), group.is_telling ? colour_of(group.nodes.front()->kind) : ink);
  }
  if (ImGui::TableNextColumn()) mono(value_text(group, group.change.before), ink);
  if (ImGui::TableNextColumn()) mono(after_text(group), ink);
  if (ImGui::TableNextColumn()) elided_name(nodes_text(group), ink);
  return is_clicked;
}

void draw_figures(const DiffOverview& overview) {
  const page::Tone tone = !overview.outputs_agree   ? page::Tone::warning
                          : *overview.outputs_agree ? page::Tone::good
                                                    : page::Tone::bad;
  wrapped(overview.outputs, colour_of(tone));
  const page::Table figures = figures_table(overview);
  for (const std::vector<page::Cell>& cells : figures.rows) {
    const std::string change = fmt::format("{} → {}  ", cells[1].text, cells[2].text);
    if (&cells != &figures.rows.front()) same_line_if_fits(width_of(cells[0].text + change) + em());
    muted(cells[0].text);
    ImGui::SameLine(0, em(0.3F));
    text(change);
    if (!cells[3].text.empty()) tooltip(cells[3].text);
  }
}

}  // namespace

void draw_changes(const Frame& frame, ChangesViewport& viewport) {
  const StepScene& scene = frame.scene();
  if (!scene.diff) {
    return empty_state("Nothing comes before this", "Pick a pass on the left, or compare with another file.");
  }
  if (frame.state.diff_overview) draw_figures(*frame.state.diff_overview);
  if (scene.diff->empty()) {
    return empty_state("No change", "The two graphs are the same. P steps to the next pass that changes something.");
  }
  if (!begin_table("changes", {{"Count", 3.2F, ImGuiTableColumnFlags_NoHide},
                               {"Operator", -0.9F},
                               {"Change", -0.6F},
                               {"Before", -0.8F},
                               {"After", -1},
                               {"Node", -1.1F}})) {
    return;
  }
  const std::vector<ChangeGroup>& groups = *scene.change_groups;
  if (viewport.groups.lock() != scene.change_groups) viewport = {viewport.order, scene.change_groups};
  const Located selected = frame.state.selected();
  const NodeChange* current = selected ? scene.change_of(selected.node->id) : nullptr;
  viewport.order.update(groups.size(), scene.change_groups,
                        [&](std::size_t index, std::string_view column) { return sort_key(groups[index], column); });
  viewport.order.draw_rows(viewport.row, [&](std::size_t index) {
    if (!draw_row(groups[index], index == viewport.row)) return;
    select_next(frame, groups[index], index == viewport.row ? current : nullptr);
    viewport.row = index;
  });
  ImGui::EndTable();
}

}  // namespace dimscope
