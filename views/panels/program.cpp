#include <algorithm>
#include <functional>
#include <utility>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/state/marks.hpp"

namespace dimscope {
namespace {

enum class Concern : std::uint8_t { none, doubt, fault };

struct Status {
  std::string words;
  ImU32 colour = 0;
  Concern concern = Concern::none;
};

const Finding* finding_at(const AppState& state, std::size_t instruction) {
  if (!state.diagnosis) return nullptr;
  const auto& findings = state.diagnosis->findings;
  const auto found = std::ranges::find(findings, static_cast<std::int32_t>(instruction), &Finding::instruction);
  return found == findings.end() || found->severity == Severity::note ? nullptr : &*found;
}

Status predicted_status(const Finding& finding) {
  if (finding.severity == Severity::error) return {"✖ will fail", palette().error, Concern::fault};
  return {finding.kind == FindingKind::unchecked ? "▲ unchecked" : "▲ suspect", palette().warning, Concern::doubt};
}

Status status_of(const AppState& state, std::size_t instruction, const Finding* finding) {
  const RunView* run = state.run.get();
  if (run != nullptr && run->state == Run::State::paused && run->position == instruction) {
    return {"▶ next", palette().accent};
  }
  switch (record_of(state.run, instruction).status) {
    case InstructionStatus::ok:
      return {"✔ ok", palette().good};
    case InstructionStatus::refused:
      return {"✖ refused", palette().error, Concern::fault};
    case InstructionStatus::wrong:
      return {"✖ wrong", palette().error, Concern::fault};
    case InstructionStatus::affected:
      return {"≈ affected", palette().warning, Concern::doubt};
    case InstructionStatus::unchecked:
      return {"▲ unchecked", palette().warning, Concern::doubt};
    default:
      return finding != nullptr ? predicted_status(*finding) : Status{};
  }
}

const TensorValue* first_tensor(const Subject& subject, const std::vector<ValueIndex>& values) {
  return values.empty() ? nullptr : subject.method->tensor(values.front());
}

void draw_operand(const Frame& frame, ValueIndex value, const Finding* finding) {
  const Subject& subject = frame.subject();
  const TensorValue& tensor = *subject.method->tensor(value);
  const std::string name = subject.value_name(value);
  const auto is_at_fault = [&](const Operand& operand) { return operand.at_fault && operand.value == value; };
  const bool at_fault = finding != nullptr && std::ranges::any_of(finding->operands, is_at_fault);
  // Most tensors are contiguous, and saying so of each would hide the one that is not.
  const bool shows_order = at_fault || !is_contiguous_order(tensor.dim_order);
  const std::string sizes = format_sizes(tensor.sizes);
  const float rest = width_of(sizes) + (shows_order ? em(at_fault ? 6.2F : 5) : 0) + em(0.7F);
  ImGui::BeginGroup();
  elided_name(name, 0, rest);
  ImGui::SameLine(0, em(0.3F));
  muted(sizes);
  if (shows_order) {
    ImGui::SameLine(0, em(0.3F));
    order_text(tensor.dim_order, at_fault ? symbol_of(MarkKind::operand) : nullptr);
  }
  ImGui::EndGroup();
  if (at_fault) landmark("at_fault", std::to_string(value));
  tooltip(fmt::format("{}, value {}: {} {} {}", name, value, name_of(tensor.dtype), sizes,
                      describe_order(tensor.dim_order)));
}

/// The first few, each in a column.
void draw_operands(const Frame& frame, std::vector<ValueIndex> values, std::size_t columns, const Finding* finding) {
  std::erase_if(values, [&](ValueIndex value) { return frame.subject().method->tensor(value) == nullptr; });
  for (std::size_t column = 0; column < columns; ++column) {
    if (ImGui::TableNextColumn() && column < values.size()) draw_operand(frame, values[column], finding);
  }
}

void draw_number(const Frame& frame, std::size_t instruction) {
  const bool breaks = frame.state.breakpoints.before(*frame.subject().method, instruction);
  if (link(breaks ? "●" : "○", breaks ? palette().error : palette().border)) {
    frame.actions.edit([instruction](AppState& state) {
      if (state.breakpoints.instructions.erase(instruction) == 0) state.breakpoints.instructions.insert(instruction);
    });
  }
  landmark("breakpoint", std::to_string(instruction));
  tooltip("Breakpoint (F9)");
  ImGui::SameLine(0, em(0.3F));
  muted(std::to_string(instruction));
}

void draw_operator(const Method& method, std::size_t instruction) {
  const std::string_view label = method.label_of(instruction);
  if (const auto* jump = std::get_if<JumpFalseCall>(&method.instructions[instruction])) {
    elided(fmt::format("{} to {}", label, jump->destination));
  } else if (label.contains("::") && ImGui::GetContentRegionAvail().x < em(20)) {
    elided(plain_operator_name(label));
    tooltip(label);
  } else {
    elided(label);
  }
}

bool draw_row(const Frame& frame, std::size_t instruction, bool selected) {
  const Subject& subject = frame.subject();
  const Finding* finding = finding_at(frame.state, instruction);
  const Status status = status_of(frame.state, instruction, finding);
  const bool is_fault = status.concern == Concern::fault;
  ImGui::TableNextColumn();
  if (is_fault) ImGui::TableSetBgColor(ImGuiTableBgTarget_RowBg1, with_alpha(palette().error, 0.16F));
  const auto highlight =
      Scoped::colour(ImGuiCol_Header, with_alpha(is_fault ? palette().error : palette().accent, 0.2F));
  const bool right_clicked = node_row(frame, *subject.node_of_instruction(instruction), selected);
  landmark(is_fault ? "fault" : "instruction", std::to_string(instruction));
  draw_number(frame, instruction);
  ImGui::TableNextColumn();
  text(status.words, status.colour);
  if (finding != nullptr) tooltip(finding->message);
  ImGui::TableNextColumn();
  draw_operator(*subject.method, instruction);

  const Access& access = subject.flow.access[instruction];
  draw_operands(frame, access.writes, 1, finding);
  draw_operands(frame, access.reads, 3, finding);
  const double error = record_of(frame.state.run, instruction).largest_error;
  if (ImGui::TableNextColumn() && error != 0) muted(fmt::format("{:.2g}", error));
  const double seconds = seconds_taken(subject, frame.state.run, instruction);
  if (ImGui::TableNextColumn() && seconds > 0) muted(format_seconds(seconds));
  return right_clicked;
}

std::string describe_inputs(const InputChoice& inputs) {
  static constexpr const char* sources[] = {"Default inputs", "Random inputs", "Ramp inputs", "Inputs from a file"};
  static constexpr const char* orders[] = {"", ", contiguous", ", channels-last"};
  return std::string(sources[std::to_underlying(inputs.source)]) + orders[std::to_underlying(inputs.order)];
}

void draw_toolbar(const Frame& frame) {
  command_combo(frame, "Run/Inputs", describe_inputs(frame.state.inputs));
  for (const auto& [id, label] : {std::pair{"run.to", "Run to here"},
                                  {"break.mismatch", "Break on mismatch"},
                                  {"break.nan", "Break on NaN"},
                                  {"run.end", "End run"}}) {
    same_line_if_fits(width_of(label) + em());
    command_button(frame, id, label);
  }
}

bool begin_instruction_table(const Frame& frame) {
  const bool is_narrow = ImGui::GetContentRegionAvail().x < em(62);
  const bool is_wide = ImGui::GetContentRegionAvail().x > em(90);
  const bool has_run = frame.state.run != nullptr;
  const bool is_of_device = !frame.subject().device_seconds.empty();
  const auto figure_if = [](bool is_shown) { return shown_if(is_shown) | ImGuiTableColumnFlags_PreferSortDescending; };
  const auto digits = static_cast<float>(std::to_string(frame.subject().method->instructions.size()).size());
  return begin_table("program", {{"#", 1.6F + 0.55F * digits, ImGuiTableColumnFlags_NoHide},
                                 {"Status", 5.6F, ImGuiTableColumnFlags_PreferSortDescending},
                                 {"Operator", -0.45F},
                                 {"Writes", -1, ImGuiTableColumnFlags_PreferSortDescending},
                                 {"Reads", -1, ImGuiTableColumnFlags_PreferSortDescending},
                                 {"and", -1, ImGuiTableColumnFlags_NoSort | shown_if(!is_narrow)},
                                 {"and also", -1, ImGuiTableColumnFlags_NoSort | shown_if(is_wide)},
                                 {"Error", 3.8F, figure_if(has_run && !is_narrow)},
                                 {is_of_device ? "On device" : "Time", is_of_device ? 5.2F : 3.8F,
                                  figure_if((has_run && !is_narrow) || is_of_device)}});
}

SortKey sort_key(const Frame& frame, std::size_t instruction, std::string_view column) {
  const Subject& subject = frame.subject();
  if (column == "#") return {static_cast<double>(instruction)};
  if (column == "Operator") return {.text = std::string(subject.method->label_of(instruction))};
  if (column == "Error") return {record_of(frame.state.run, instruction).largest_error};
  if (column == "Time" || column == "On device") return {seconds_taken(subject, frame.state.run, instruction)};
  if (column == "Status") {
    const Status status = status_of(frame.state, instruction, finding_at(frame.state, instruction));
    return {static_cast<double>(status.concern), status.words};
  }
  const Access& access = subject.flow.access[instruction];
  const TensorValue* tensor = first_tensor(subject, column == "Reads" ? access.reads : access.writes);
  return {tensor == nullptr ? -1 : static_cast<double>(element_count(tensor->sizes))};
}

}  // namespace

void draw_program(const Frame& frame, RowOrder& order) {
  if (!require_program(frame)) return;
  const std::size_t count = frame.subject().method->instructions.size();
  if (count == 0) {
    empty_state("This method has no instructions", "It returns constants or its inputs. The graph shows which.");
    return;
  }
  draw_toolbar(frame);
  if (!begin_instruction_table(frame)) return;
  // There is a new scene for each new run and each new diagnosis.
  order.update(count, frame.state.scene, std::bind_front(sort_key, frame));
  const auto selected = frame.state.selected_instruction();
  bool open_menu = false;
  order.draw_rows(selected, [&](std::size_t at) { open_menu |= draw_row(frame, at, at == selected); });
  ImGui::EndTable();
  node_menu(frame, open_menu);
}

}  // namespace dimscope
