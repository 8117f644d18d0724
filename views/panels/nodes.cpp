#include <utility>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/state/navigation.hpp"
#include "views/state/node_text.hpp"

namespace dimscope {
namespace {

void draw_search(const Frame& frame) {
  const AppState& state = frame.state;
  const char* hint = "name, operator, [1,3,8,8], 0231, /regex/, instruction 0:166";
  if (const auto search = search_field(hint, state.query.search, -em(18), state.cued(Cue::search))) {
    frame.actions.edit([search](AppState& edited) { edited.query.search = *search; });
  }
  landmark("search", "nodes");
  if (ImGui::IsItemDeactivated() && ImGui::IsKeyPressed(ImGuiKey_Enter)) {
    frame.actions.edit([](AppState& edited) { edited.cues.push_back(Cue::first_match); });
  }
  ImGui::SameLine();
  constexpr const char* sieves[] = {"All nodes", "Changed", "val differs from spec", "Layout changed",
                                    "Values changed"};
  command_combo(frame, "View/Nodes to list", sieves[std::to_underlying(state.query.sieve)]);
  ImGui::SameLine();
  elided(counted(frame.scene().rows->rows.size(), "node"), palette().muted);
}

void follow_sorting(const Frame& frame) {
  const std::optional<Sorting> sorting = chosen_sorting();
  // The graph's own order, which comes first among the NodeColumns, has no column.
  const auto column = sorting ? static_cast<NodeColumn>(sorting->column + 1) : NodeColumn::index;
  const bool descending = sorting && sorting->descending;
  if (column == frame.state.query.sort_by && descending == frame.state.query.descending) return;
  frame.actions.edit([=](AppState& state) {
    state.query.sort_by = column;
    state.query.descending = descending;
  });
}

void draw_orders(const Frame& frame, const Node& node, const NodeFacts& facts) {
  const bool is_program = frame.subject().step(frame.scene().step_id()) == nullptr;
  const bool needs_val = node.kind == NodeKind::call && !node.val.present && !is_program;
  ImGui::TableNextColumn();
  if (facts.val != nullptr) {
    order_text(facts.val->dim_order, facts.orders_differ() ? "≠" : nullptr);
  } else {
    text(needs_val ? "▲ no val" : "–", needs_val ? palette().warning : palette().muted);
  }
  ImGui::TableNextColumn();
  if (facts.spec != nullptr) {
    order_text(facts.spec->dim_order, facts.orders_differ() ? "≠" : nullptr);
  } else {
    muted(frame.scene().has_specs || facts.val == nullptr ? "–" : "not yet");
  }
}

void draw_name(const StepScene& scene, const NodeRow& entry) {
  const Node& node = *entry.node;
  if (entry.holder != nullptr) {
    muted("  ↳");
    tooltip("Inside " + entry.holder->name);
    ImGui::SameLine(0, em(0.3F));
  }
  if (entry.is_in_blob) return elided_name(node.name);
  if (const Mark* mark = scene.mark_of(node.id)) {
    elided_name(fmt::format("{} {}", symbol_of(mark->kind), node.name), colour_of(mark->kind));
  } else if (const NodeChange* change = scene.change_of(node.id); change != nullptr && is_telling(*change)) {
    elided_name(fmt::format("{} {}", symbol_of(change->kind), node.name), colour_of(change->kind));
  } else {
    elided_name(node.name);
  }
}

bool begin_node_table(bool has_changes) {
  const bool is_wide = ImGui::GetContentRegionAvail().x >= em(62);
  return begin_table("nodes", {{"Node", -1.3F, ImGuiTableColumnFlags_NoHide},
                               {"Operator", -0.8F, shown_if(is_wide)},
                               {"Sizes", 8.5F},
                               {"val order", 6.2F},
                               {"spec order", 6.2F},
                               {"Change", -1.4F, shown_if(is_wide && has_changes)},
                               {"dtype", 4.2F, shown_if(is_wide || !has_changes)}});
}

bool draw_row(const Frame& frame, const NodeRow& entry, bool selected) {
  const StepScene& scene = frame.scene();
  const Node& node = *entry.node;
  const NodeFacts facts(node);
  ImGui::TableNextColumn();
  const bool right_clicked = !entry.is_in_blob && node_row(frame, frame.here(node.id), selected);
  if (entry.is_in_blob && row(selected)) {
    frame.actions.edit([call = entry.holder->id, id = node.id](AppState& state) { show_in_blob(state, call, id); });
  }
  landmark("node", node.name);
  draw_name(scene, entry);
  ImGui::TableNextColumn();
  elided(node.kind == NodeKind::call ? std::string(short_operator_name(node.target)) : operator_text(node),
         palette().muted);
  tooltip(node.target);
  ImGui::TableNextColumn();
  mono(facts.val != nullptr       ? sizes_text(*facts.val)
       : facts.sizes() != nullptr ? format_sizes(*facts.sizes())
                                  : node.val.scalar);
  draw_orders(frame, node, facts);
  ImGui::TableNextColumn();
  const NodeChange* change = entry.is_in_blob ? nullptr : scene.change_of(node.id);
  if (change != nullptr) elided(summarise(*change), is_telling(*change) ? colour_of(change->kind) : palette().muted);
  ImGui::TableNextColumn();
  muted(facts.dtype());
  return right_clicked;
}

}  // namespace

void draw_nodes(const Frame& frame) {
  const StepScene& scene = frame.scene();
  const std::vector<NodeRow>& rows = scene.rows->rows;
  draw_search(frame);
  if (rows.empty()) {
    const std::string& problem = scene.rows->problem;
    empty_state("No node matches",
                problem.empty() ? "Change the search or the filter, or step to another pass." : problem);
    return;
  }
  if (!begin_node_table(scene.diff != nullptr)) return;
  follow_sorting(frame);
  const std::optional<std::size_t> current = selected_row(frame.state);
  bool open_menu = false;
  visible_rows(rows.size(), current,
               [&](std::size_t place) { open_menu |= draw_row(frame, rows[place], place == current); });
  ImGui::EndTable();
  node_menu(frame, open_menu);
}

}  // namespace dimscope
