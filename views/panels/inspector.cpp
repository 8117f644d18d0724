#include <algorithm>
#include <ranges>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/state/marks.hpp"
#include "views/state/navigation.hpp"
#include "views/state/node_text.hpp"

namespace dimscope {
namespace {

/// A list may be as long as the graph, as an output node's is.
constexpr std::size_t most_listed = 24;

void say_how_many_more(std::size_t count) {
  if (count > most_listed) muted(fmt::format("and {} more", count - most_listed));
}

void draw_mark(const Frame& frame, const Node& node) {
  const Mark* mark = frame.scene().mark_of(node.id);
  if (mark == nullptr || mark->label.empty()) return;
  const std::string words = mark->kind == MarkKind::operand ? "operand at fault: " + mark->label : mark->label;
  text(fmt::format("{} {}", symbol_of(mark->kind), words), colour_of(mark->kind));
}

void draw_field(const std::string& value, const FieldPair& field, const DimOrder* order) {
  if (!ImGui::TableNextColumn()) return;
  const auto font = Scoped::font(mono_font());
  const bool is_order = order != nullptr && field.name == std::string_view("dim_order");
  if (value.empty()) return;
  wrapped(field.differs ? value + " ≠" : value, field.differs ? palette().error
                                                : is_order    ? colour_of_order(*order)
                                                              : 0);
  if (is_order) tooltip(describe_order(*order));
}

void draw_tensor_fields(const Frame& frame, const NodeFacts& facts) {
  const bool is_program = frame.subject().step(frame.scene().step_id()) == nullptr;
  // A table's columns keep the widths that they first had.
  const auto id = Scoped::id((facts.val != nullptr ? 1 : 0) + (facts.spec != nullptr ? 2 : 0) + (is_program ? 4 : 0));
  if (!ImGui::BeginTable("fields", 3, ImGuiTableFlags_RowBg | ImGuiTableFlags_SizingStretchSame)) return;
  const char* val_title = facts.val != nullptr ? "val" : "val: missing";
  const char* spec_title = facts.spec != nullptr ? "spec" : frame.scene().has_specs ? "spec: none" : "spec: not yet";
  ImGui::TableSetupColumn("", ImGuiTableColumnFlags_WidthFixed, width_of("dim_order"));
  const bool has_vals = facts.val != nullptr || !is_program;
  ImGui::TableSetupColumn(val_title, ImGuiTableColumnFlags_WidthStretch | shown_if(has_vals),
                          facts.val != nullptr ? 1 : 0.65F);
  ImGui::TableSetupColumn(spec_title, ImGuiTableColumnFlags_WidthStretch, facts.spec != nullptr ? 1 : 0.65F);
  ImGui::TableHeadersRow();
  for (const FieldPair& field : val_beside_spec(facts)) {
    ImGui::TableNextColumn();
    muted(field.name);
    draw_field(field.val, field, facts.val != nullptr ? &facts.val->dim_order : nullptr);
    draw_field(field.spec, field, facts.spec != nullptr ? &facts.spec->dim_order : nullptr);
  }
  ImGui::EndTable();
}

void draw_results(const Frame& frame, const Node& node) {
  const std::size_t count = std::max(node.val.items.size(), node.spec.items.size());
  for (std::size_t item = 0; item < std::min(count, most_listed); ++item) {
    const NodeFacts facts(node, item);
    if (facts.sizes() == nullptr || (item > 0 && element_count(*facts.sizes()) == 0)) continue;
    const auto id = Scoped::id(item);
    if (count > 1) muted(fmt::format("Result {}", item));
    draw_tensor_fields(frame, facts);
  }
  say_how_many_more(count);
  if (!node.val.scalar.empty()) mono("val = " + node.val.scalar);
  if (node.kind == NodeKind::call && !node.val.present && !node.spec.present &&
      frame.subject().step(frame.scene().step_id()) != nullptr) {
    text("▲ This node has no val.", palette().warning);
  }
}

void draw_node_link(const Frame& frame, const Graph& graph, NodeId id, std::string_view group = "argument") {
  const Node* input = graph.find(id);
  if (input == nullptr) {
    text("▲ not in the graph", palette().warning);
    return;
  }
  const NodeFacts facts(*input);
  const DimOrder* order = facts.spec != nullptr  ? &facts.spec->dim_order
                          : facts.val != nullptr ? &facts.val->dim_order
                                                 : nullptr;
  if (order != nullptr) {
    order_text(*order);
    ImGui::SameLine();
  }
  elided_name(input->name, palette().accent);
  landmark(group, input->name);
  if (ImGui::IsItemHovered()) ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  if (!ImGui::IsItemClicked()) return;
  if (!frame.state.inside_delegate) return frame.actions.select(frame.here(id));
  frame.actions.edit([call = frame.state.selected().node->id, id](AppState& state) { show_in_blob(state, call, id); });
}

void draw_argument(const Frame& frame, const Graph& graph, const Argument& argument) {
  const auto* list = argument.get<Argument::List>();
  const auto is_node = [](const Argument& item) { return item.get<NodeId>() != nullptr; };
  if (is_node(argument)) {
    draw_node_link(frame, graph, *argument.get<NodeId>());
  } else if (list != nullptr && std::ranges::any_of(*list, is_node)) {
    for (std::size_t index = 0; index < std::min(list->size(), most_listed); ++index) {
      draw_argument(frame, graph, (*list)[index]);
    }
    say_how_many_more(list->size());
  } else {
    mono(format_argument(argument, graph));
  }
}

/// Two columns, the first as wide as its longest name allows.
template <class Items, class Name, class Draw>
void draw_pairs(const char* title, const Items& items, Name name_of_item, Draw draw_value) {
  if (items.empty()) return;
  heading(title);
  float width = em(2);
  for (const auto& item : items | std::views::take(most_listed)) width = std::max(width, width_of(name_of_item(item)));
  if (!ImGui::BeginTable(title, 2)) return;
  ImGui::TableSetupColumn("", ImGuiTableColumnFlags_WidthFixed, std::min(width, em(8)));
  for (const auto& item : items | std::views::take(most_listed)) {
    ImGui::TableNextColumn();
    elided(name_of_item(item), palette().muted);
    ImGui::TableNextColumn();
    draw_value(item);
  }
  ImGui::EndTable();
  say_how_many_more(items.size());
}

void draw_history_entry(const Frame& frame, const HistoryEntry& entry) {
  const auto fields = by_importance(entry.fields);
  const bool is_here = entry.step_id == frame.state.step_id;
  const std::string& pass = frame.subject().label(entry.step_id);
  if (row(is_here)) frame.actions.go_to(entry.step_id);
  landmark("history", pass);
  text(symbol_of(entry.kind), colour_of(entry.kind));
  ImGui::SameLine(0, em(0.3F));
  elided(pass);

  const auto font = Scoped::font(nullptr, 0.93F);
  ImGui::Indent();
  const NodeFacts facts(*entry.node);
  if (entry.kind == ChangeKind::added) {
    const std::string order = facts.val != nullptr ? " " + format_order(facts.val->dim_order) : "";
    elided(operator_text(*entry.node) + order, palette().muted);
  }
  for (const FieldChange* field : fields | std::views::take(is_here ? most_listed : 1)) {
    const bool moves_bytes = field->field.ends_with("dim_order") && field->before.text && field->after.text;
    if (is_here) {
      wrapped(change_text(*field), moves_bytes ? palette().changed : palette().muted);
    } else {
      elided(change_text(*field), moves_bytes ? palette().changed : palette().muted);
    }
  }
  ImGui::Unindent();
}

void draw_instruction(const Frame& frame, std::size_t instruction) {
  const Subject& subject = frame.subject();
  const std::string_view op = subject.method->label_of(instruction);
  heading("Runtime");
  if (link(fmt::format("Instruction {}, {}", instruction, op))) {
    frame.actions.edit([instruction](AppState& state) {
      show_instruction(state, instruction);
      state.main_tab = MainTab::program;
    });
  }
  landmark("inspector", "instruction");
  if (!std::holds_alternative<KernelCall>(subject.method->instructions[instruction])) return;
  const auto contract = contract_of(op, frame.state.target);
  if (!contract) {
    wrapped("▲ dimscope has no kernel for this operator, so it is unchecked.", palette().warning);
    return;
  }
  if (contract->empty()) muted("The kernel has no guard.");
  for (const ContractLine& line : *contract) {
    muted(line.verb);
    ImGui::SameLine(em(4.8F));
    wrapped(line.text);
  }
}

void draw_history(const Frame& frame) {
  if (frame.state.history.empty()) return;
  heading("History");
  for (std::size_t index = 0; index < frame.state.history.size(); ++index) {
    const auto id = Scoped::id(index);
    draw_history_entry(frame, frame.state.history[index]);
  }
}

void draw_users(const Frame& frame, const Located& selected) {
  const std::vector<NodeId>& users = frame.state.users;
  if (users.empty()) return;
  heading("Used by");
  for (const NodeId user : users | std::views::take(most_listed)) draw_node_link(frame, *selected.graph, user, "user");
  say_how_many_more(users.size());
}

void draw_node(const Frame& frame, const Located& selected) {
  const Node& node = *selected.node;
  {
    const auto font = Scoped::font(bold_font(), 1.1F);
    elided_name(node.name);
  }
  mono(operator_text(node), palette().muted);
  draw_mark(frame, node);
  if (node.source.known()) source_link(frame, node.source);
  if (!node.module.empty()) elided("in module " + node.module, palette().muted);
  draw_results(frame, node);
  draw_pairs(
      "Arguments", node.args, [](const NamedArgument& argument) { return argument.name; },
      [&](const NamedArgument& argument) { draw_argument(frame, *selected.graph, argument.value); });
  draw_users(frame, selected);
  draw_history(frame);
  if (const auto instruction = frame.state.selected_instruction()) draw_instruction(frame, *instruction);
  if (node.made_at.known()) {
    heading("Made at");
    source_link(frame, node.made_at);
  }
  draw_pairs(
      "Other metadata", node.extras, [](const auto& extra) { return extra.first; },
      [](const auto& extra) { mono(extra.second); });
}

void draw_inside_delegate(const Frame& frame, const Located& inside, const Node& delegate) {
  bold(inside.node->name);
  mono(operator_text(*inside.node), palette().muted);
  if (link("inside " + delegate.name)) frame.actions.select(frame.here(delegate.id), false);
  draw_results(frame, *inside.node);
  draw_pairs(
      "Arguments", inside.node->args, [](const NamedArgument& argument) { return argument.name; },
      [&](const NamedArgument& argument) { draw_argument(frame, *inside.graph, argument.value); });
  draw_users(frame, inside);
  draw_pairs(
      "Other metadata", inside.node->extras, [](const auto& extra) { return extra.first; },
      [](const auto& extra) { wrapped(extra.second); });
}

}  // namespace

void draw_inspector(const Frame& frame) {
  const Located selected = frame.state.selected();
  if (selected && frame.state.inside_delegate) {
    draw_inside_delegate(frame, frame.state.inside_delegate, *selected.node);
  } else if (selected) {
    draw_node(frame, selected);
  } else if (frame.state.selection && !frame.state.history.empty()) {
    bold(frame.state.history.back().node->name);
    wrapped("This node is not in the graph at this step.", palette().muted);
    draw_history(frame);
  } else {
    empty_state("No node is selected", "Click one to see its val beside its spec, its history and its source line.");
  }
}

}  // namespace dimscope
