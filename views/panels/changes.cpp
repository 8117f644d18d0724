#include <algorithm>

#include "model/text.hpp"
#include "views/panels/controls.hpp"
#include "views/state/node_text.hpp"

namespace dimscope {
namespace {

void draw_row(const Frame& frame, const ChangeRow& entry, bool selected) {
  const NodeChange& change = *entry.change;
  const StageScene& scene = frame.scene();
  ImGui::TableNextColumn();
  if (row(selected) && (change.after || scene.before.subject == frame.state.subject)) {
    frame.actions.select(change.after ? frame.here(change.after->id) : NodeRef{scene.before.stage, change.before->id});
  }
  landmark("change", change.node().name);
  const std::string scope = change.scope.empty() ? "" : change.scope + "/";
  const std::string name = fmt::format("{} {}{}", symbol_of(change.kind), scope, change.node().name);
  elided(entry.is_first ? name : "", colour_of(change.kind));

  const FieldChange* field = entry.field;
  const ImU32 ink = field != nullptr && field->incidental ? palette().muted : 0;
  ImGui::TableNextColumn();
  elided(field != nullptr ? field->field : name_of(change.kind), ink);
  ImGui::TableNextColumn();
  if (field != nullptr) mono(field->before.text.value_or("–"), ink);
  if (change.kind == ChangeKind::removed) mono(operator_text(change.node()));
  ImGui::TableNextColumn();
  if (field != nullptr) {
    mono(field->after.text.value_or("–") + (field->remark.empty() ? "" : "  " + field->remark), ink);
  }
  if (change.kind == ChangeKind::added) mono(operator_text(change.node()));
}

}  // namespace

void draw_changes(const Frame& frame) {
  const StageScene& scene = frame.scene();
  if (!scene.diff) {
    empty_state("Nothing comes before this", "Pick a pass on the left, or compare with another file.");
    return;
  }
  if (scene.diff->empty()) {
    empty_state("No change", "The two graphs are the same. P steps to the next pass that changes something.");
    return;
  }
  if (!begin_table("changes",
                   {{"Node", -1, ImGuiTableColumnFlags_NoHide}, {"Field", -0.6F}, {"Before", -1}, {"After", -1.2F}})) {
    return;
  }
  const auto& rows = *scene.change_rows;
  const Located selected = frame.state.selected();
  const NodeChange* current = selected ? scene.change_of(selected.node->id) : nullptr;
  visible_rows(rows.size(), place_of(rows, current, &ChangeRow::change),
               [&](std::size_t index) { draw_row(frame, rows[index], rows[index].change == current); });
  ImGui::EndTable();
}

}  // namespace dimscope
