#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/state/node_text.hpp"

namespace dimscope {
namespace {

void draw_search(const Frame& frame) {
  const AppState& state = frame.state;
  const char* hint = "name, operator, [1,3,8,8], 0231, /regex/, instruction 0:166";
  if (const auto search = search_field(hint, state.query.search, -em(16), state.cued(Cue::search))) {
    frame.actions.edit([search](AppState& edited) { edited.query.search = *search; });
  }
  landmark("search", "nodes");
  if (ImGui::IsItemDeactivated() && ImGui::IsKeyPressed(ImGuiKey_Enter)) {
    frame.actions.edit([](AppState& edited) { edited.cues.push_back(Cue::first_match); });
  }
  ImGui::SameLine();
  if (toggle("Changed only", state.query.changed_only)) {
    frame.actions.edit([](AppState& edited) { edited.query.changed_only = !edited.query.changed_only; });
  }
  landmark("button", "changed_only");
  ImGui::SameLine();
  elided(fmt::format("{} of {}", frame.scene().rows->indices.size(), frame.scene().graph->size()), palette().muted);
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
    order_text(facts.val->dim_order, facts.orders_differ());
  } else {
    text(needs_val ? "▲ no val" : "–", needs_val ? palette().warning : palette().muted);
  }
  ImGui::TableNextColumn();
  if (facts.spec != nullptr) {
    order_text(facts.spec->dim_order, facts.orders_differ());
  } else {
    muted(frame.scene().has_specs || facts.val == nullptr ? "–" : "not yet");
  }
}

void draw_name(const StepScene& scene, const Node& node) {
  if (const Mark* mark = scene.mark_of(node.id)) {
    elided_name(fmt::format("{} {}", symbol_of(mark->kind), node.name), colour_of(mark->kind));
  } else if (const NodeChange* change = scene.change_of(node.id)) {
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

bool draw_row(const Frame& frame, std::uint32_t index, bool selected) {
  const StepScene& scene = frame.scene();
  const Node& node = *scene.graph->nodes()[index];
  const NodeFacts facts(node);
  ImGui::TableNextColumn();
  const bool right_clicked = node_row(frame, frame.here(node.id), selected);
  landmark("node", node.name);
  draw_name(scene, node);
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
  if (const NodeChange* change = scene.change_of(node.id)) elided(summarise(*change), colour_of(change->kind));
  ImGui::TableNextColumn();
  muted(facts.dtype());
  return right_clicked;
}

}  // namespace

void draw_nodes(const Frame& frame) {
  const StepScene& scene = frame.scene();
  const auto& indices = scene.rows->indices;
  draw_search(frame);
  if (indices.empty()) {
    const std::string& problem = scene.rows->problem;
    empty_state("No node matches", problem.empty() ? "Change the search, or step to another pass." : problem);
    return;
  }
  if (!begin_node_table(scene.diff != nullptr)) return;
  follow_sorting(frame);
  const Located selected = frame.state.selected();
  const auto selected_index = selected ? scene.graph->index_of(selected.node->id) : std::nullopt;
  const auto current = selected_index ? place_of(indices, *selected_index) : std::nullopt;
  bool open_menu = false;
  visible_rows(indices.size(), current,
               [&](std::size_t place) { open_menu |= draw_row(frame, indices[place], place == current); });
  ImGui::EndTable();
  node_menu(frame, open_menu);
}

}  // namespace dimscope
