#include <algorithm>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/state/node_text.hpp"

namespace dimscope {
namespace {

std::string node_text(const NodeChange& change) {
  const std::string scope = change.scope.empty() ? "" : change.scope + "/";
  return fmt::format("{} {}{}", symbol_of(change.kind), scope, change.node().name);
}

std::string field_text(const ChangeRow& entry) {
  return entry.field != nullptr ? entry.field->field : std::string(name_of(entry.change->kind));
}

std::string before_text(const ChangeRow& entry) {
  if (entry.field != nullptr) return entry.field->before.text.value_or("–");
  return entry.change->kind == ChangeKind::removed ? operator_text(entry.change->node()) : "";
}

std::string after_text(const ChangeRow& entry) {
  if (entry.field == nullptr) return entry.change->kind == ChangeKind::added ? operator_text(entry.change->node()) : "";
  const std::string remark = entry.field->remark.empty() ? "" : "  " + entry.field->remark;
  return entry.field->after.text.value_or("–") + remark;
}

SortKey sort_key(const ChangeRow& entry, std::string_view column) {
  if (column == "Node") return {.text = entry.change->node().name};
  if (column == "Field") return {.text = field_text(entry)};
  return {.text = column == "Before" ? before_text(entry) : after_text(entry)};
}

void draw_row(const Frame& frame, const ChangeRow& entry, bool selected, bool names_node) {
  const NodeChange& change = *entry.change;
  const StepScene& scene = frame.scene();
  ImGui::TableNextColumn();
  if (row(selected) && (change.after || scene.before.subject == frame.state.subject)) {
    frame.actions.select(change.after ? frame.here(change.after->id)
                                      : NodeRef{scene.before.step_id, change.before->id});
  }
  landmark("change", change.node().name);
  elided_name(names_node ? node_text(change) : "", colour_of(change.kind));

  const ImU32 ink = entry.field != nullptr && !is_telling(*entry.field) ? palette().muted : 0;
  if (ImGui::TableNextColumn()) elided(field_text(entry), ink);
  if (ImGui::TableNextColumn()) mono(before_text(entry), ink);
  if (ImGui::TableNextColumn()) mono(after_text(entry), ink);
}

}  // namespace

void draw_changes(const Frame& frame, RowOrder& order) {
  const StepScene& scene = frame.scene();
  if (!scene.diff) {
    empty_state("Nothing comes before this", "Pick a pass on the left, or compare with another file.");
    return;
  }
  if (scene.diff->empty()) {
    empty_state("No change", "The two graphs are the same. P steps to the next pass that changes something.");
    return;
  }
  if (!begin_table(
          "changes",
          {{"Node", -1.3F, ImGuiTableColumnFlags_NoHide}, {"Field", -0.55F}, {"Before", -0.9F}, {"After", -1.2F}})) {
    return;
  }
  const auto& rows = *scene.change_rows;
  const Located selected = frame.state.selected();
  const NodeChange* current = selected ? scene.change_of(selected.node->id) : nullptr;
  order.update(rows.size(), scene.change_rows,
               [&](std::size_t index, std::string_view column) { return sort_key(rows[index], column); });
  order.draw_rows(place_of(rows, current, &ChangeRow::change), [&](std::size_t index) {
    draw_row(frame, rows[index], rows[index].change == current, rows[index].is_first || order.is_sorted());
  });
  ImGui::EndTable();
}

}  // namespace dimscope
