#include <algorithm>

#include "model/text.hpp"
#include "views/panels/controls.hpp"
#include "views/state/marks.hpp"

namespace dimscope {
namespace {

struct Status {
  std::string words;
  ImU32 colour = 0;
  bool is_fault = false;
};

const Finding* finding_at(const AppState& state, std::size_t instruction) {
  if (!state.diagnosis) return nullptr;
  const auto& findings = state.diagnosis->findings;
  const auto found = std::ranges::find(findings, static_cast<std::int32_t>(instruction), &Finding::instruction);
  return found == findings.end() || found->severity == Severity::note ? nullptr : &*found;
}

Status status_of(const AppState& state, std::size_t instruction, const Finding* finding) {
  const RunView* run = state.run.get();
  if (run != nullptr && run->state == Run::State::paused && run->position == instruction)
    return {"▶ next", palette().accent};
  const bool has_record = run != nullptr && instruction < run->records.size();
  switch (has_record ? run->records[instruction].status : InstructionStatus::not_run) {
    case InstructionStatus::ok:
      return {"✔ ok", palette().good};
    case InstructionStatus::refused:
      return {"✖ refused", palette().error, true};
    case InstructionStatus::wrong:
      return {"✖ wrong", palette().error, true};
    case InstructionStatus::affected:
      return {"≈ affected", palette().warning};
    case InstructionStatus::unchecked:
      return {"▲ unchecked", palette().warning};
    default:
      if (finding == nullptr) return {};
      const bool is_error = finding->severity == Severity::error;
      const char* word = is_error ? "will fail" : finding->kind == FindingKind::unchecked ? "unchecked" : "suspect";
      return {fmt::format("{} {}", symbol_of(finding->severity), word), colour_of(finding->severity), is_error};
  }
}

void draw_operands(const Frame& frame, const std::vector<ValueIndex>& values, const Finding* finding) {
  bool any = false;
  for (const ValueIndex value : values) {
    const TensorValue* tensor = frame.subject().method->tensor(value);
    if (tensor == nullptr) continue;
    if (std::exchange(any, true)) ImGui::SameLine(0, em(0.4F));
    const auto font = Scoped::font(mono_font());
    if (ImGui::GetContentRegionAvail().x < width_of(format_order(tensor->dim_order))) {
      muted("…");
      return;
    }
    const auto is_at_fault = [&](const Operand& operand) { return operand.at_fault && operand.value == value; };
    const bool at_fault = finding != nullptr && std::ranges::any_of(finding->operands, is_at_fault);
    order_text(tensor->dim_order, at_fault);
    if (at_fault) landmark("at_fault", std::to_string(value));
    tooltip(fmt::format("value {}: {} {} {}", value, name_of(tensor->dtype), format_sizes(tensor->sizes),
                        describe_order(tensor->dim_order)));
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

bool draw_row(const Frame& frame, std::size_t instruction, bool selected) {
  const Subject& subject = frame.subject();
  const Finding* finding = finding_at(frame.state, instruction);
  const Status status = status_of(frame.state, instruction, finding);
  ImGui::TableNextColumn();
  if (status.is_fault) ImGui::TableSetBgColor(ImGuiTableBgTarget_RowBg1, with_alpha(palette().error, 0.16F));
  const bool right_clicked = node_row(frame, *subject.node_of_instruction(instruction), selected);
  landmark(status.is_fault ? "fault" : "instruction", std::to_string(instruction));
  draw_number(frame, instruction);
  ImGui::TableNextColumn();
  text(status.words, status.colour);
  if (finding != nullptr) tooltip(finding->message);
  ImGui::TableNextColumn();
  const auto* jump = std::get_if<JumpFalseCall>(&subject.method->instructions[instruction]);
  const std::string_view label = subject.method->label_of(instruction);
  elided(jump != nullptr ? fmt::format("{} to {}", label, jump->destination) : std::string(label));

  const Access& access = subject.flow.access[instruction];
  ImGui::TableNextColumn();
  draw_operands(frame, access.reads, finding);
  ImGui::TableNextColumn();
  draw_operands(frame, access.writes, finding);
  const TensorValue* result = access.writes.empty() ? nullptr : subject.method->tensor(access.writes.front());
  if (ImGui::TableNextColumn() && result != nullptr) mono(format_sizes(result->sizes));

  const RunView* run = frame.state.run.get();
  const InstructionRecord record =
      run != nullptr && instruction < run->records.size() ? run->records[instruction] : InstructionRecord{};
  if (ImGui::TableNextColumn() && record.largest_error != 0) muted(fmt::format("{:.2g}", record.largest_error));
  if (ImGui::TableNextColumn() && record.seconds > 0) muted(format_seconds(record.seconds));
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

}  // namespace

void draw_program(const Frame& frame) {
  if (!require_program(frame)) return;
  const std::size_t count = frame.subject().method->instructions.size();
  if (count == 0) {
    empty_state("This method has no instructions", "It returns constants or its inputs. The graph shows which.");
    return;
  }
  draw_toolbar(frame);
  const bool is_narrow = ImGui::GetContentRegionAvail().x < em(62);
  const ImGuiTableColumnFlags of_run = frame.state.run ? 0 : ImGuiTableColumnFlags_Disabled;
  if (!begin_table("program", {{"#", 4, ImGuiTableColumnFlags_NoHide},
                               {"Status", 5.6F},
                               {"Operator", -1},
                               {"Reads", -1.2F},
                               {"Writes", 6.3F},
                               {"Sizes", 8.5F, is_narrow && frame.state.run ? ImGuiTableColumnFlags_Disabled : 0},
                               {"Error", 3.4F, of_run},
                               {"Time", 3.6F, of_run}})) {
    return;
  }
  const auto current = frame.state.selected_instruction();
  bool open_menu = false;
  visible_rows(count, current,
               [&](std::size_t instruction) { open_menu |= draw_row(frame, instruction, instruction == current); });
  ImGui::EndTable();
  node_menu(frame, open_menu);
}

}  // namespace dimscope
