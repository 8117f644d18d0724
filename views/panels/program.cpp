#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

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

InstructionRecord record_of(const AppState& state, std::size_t instruction) {
  return state.run && instruction < state.run->records.size() ? state.run->records[instruction] : InstructionRecord{};
}

Status status_of(const AppState& state, std::size_t instruction, const Finding* finding) {
  const RunView* run = state.run.get();
  if (run != nullptr && run->state == Run::State::paused && run->position == instruction) {
    return {"▶ next", palette().accent};
  }
  switch (record_of(state, instruction).status) {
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
  const auto highlight =
      Scoped::colour(ImGuiCol_Header, with_alpha(status.is_fault ? palette().error : palette().accent, 0.2F));
  const bool right_clicked = node_row(frame, *subject.node_of_instruction(instruction), selected);
  landmark(status.is_fault ? "fault" : "instruction", std::to_string(instruction));
  draw_number(frame, instruction);
  ImGui::TableNextColumn();
  text(status.words, status.colour);
  if (finding != nullptr) tooltip(finding->message);
  ImGui::TableNextColumn();
  const auto* jump = std::get_if<JumpFalseCall>(&subject.method->instructions[instruction]);
  const std::string_view label = subject.method->label_of(instruction);
  const bool drops_namespace = label.contains("::") && width_of(label) > ImGui::GetContentRegionAvail().x;
  const std::string_view shown = drops_namespace ? label.substr(label.find("::") + 2) : label;
  elided(jump != nullptr ? fmt::format("{} to {}", label, jump->destination) : std::string(shown));

  const Access& access = subject.flow.access[instruction];
  ImGui::TableNextColumn();
  draw_operands(frame, access.reads, finding);
  ImGui::TableNextColumn();
  draw_operands(frame, access.writes, finding);
  const TensorValue* result = access.writes.empty() ? nullptr : subject.method->tensor(access.writes.front());
  if (ImGui::TableNextColumn() && result != nullptr) mono(format_sizes(result->sizes));

  const InstructionRecord record = record_of(frame.state, instruction);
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

bool begin_instruction_table(std::size_t count, bool has_run) {
  const bool is_narrow = ImGui::GetContentRegionAvail().x < em(62);
  const ImGuiTableColumnFlags if_room = is_narrow ? ImGuiTableColumnFlags_Disabled : 0;
  const ImGuiTableColumnFlags of_run =
      has_run ? ImGuiTableColumnFlags_PreferSortDescending : ImGuiTableColumnFlags_Disabled;
  constexpr ImGuiTableColumnFlags unsorted = ImGuiTableColumnFlags_NoSort;
  const float number_width = 1.6F + 0.55F * static_cast<float>(std::to_string(count).size());
  return begin_table("program",
                     {{"#", number_width, unsorted | ImGuiTableColumnFlags_NoHide},
                      {"Status", 5.6F, unsorted},
                      {"Operator", -1},
                      {"Reads", is_narrow ? 12.5F : -1.2F, unsorted},
                      {"Writes", 6.3F, unsorted},
                      {"Sizes", 8.5F, unsorted | if_room},
                      {"Error", 3.8F, of_run | if_room},
                      {"Time", 3.8F, of_run}},
                     ImGuiTableFlags_Sortable | ImGuiTableFlags_SortTristate);
}

void follow_sorting(const Frame& frame, ProgramViewport& viewport) {
  const Method& method = *frame.subject().method;
  const RunViewPtr& run = frame.state.run;
  ImGuiTableSortSpecs* specs = ImGui::TableGetSortSpecs();
  if (specs == nullptr || specs->SpecsCount == 0) {
    viewport.order.clear();
    return;
  }
  if (!std::exchange(specs->SpecsDirty, false) && !viewport.order.empty() && viewport.sorted_for.lock() == run) return;
  viewport.sorted_for = run;
  viewport.order.resize(method.instructions.size());
  std::iota(viewport.order.begin(), viewport.order.end(), 0);
  const std::string_view column = ImGui::TableGetColumnName(specs->Specs->ColumnIndex);
  if (column == "Operator") {
    std::ranges::stable_sort(viewport.order, {}, [&](std::size_t instruction) { return method.label_of(instruction); });
  } else {
    const auto figure = column == "Time" ? &InstructionRecord::seconds : &InstructionRecord::largest_error;
    std::ranges::stable_sort(viewport.order, {}, [&](std::size_t instruction) {
      const double amount = record_of(frame.state, instruction).*figure;
      return std::isnan(amount) ? HUGE_VAL : amount;
    });
  }
  if (specs->Specs->SortDirection == ImGuiSortDirection_Descending) std::ranges::reverse(viewport.order);
}

}  // namespace

void draw_program(const Frame& frame, ProgramViewport& viewport) {
  if (!require_program(frame)) return;
  const std::size_t count = frame.subject().method->instructions.size();
  if (count == 0) {
    empty_state("This method has no instructions", "It returns constants or its inputs. The graph shows which.");
    return;
  }
  draw_toolbar(frame);
  if (!begin_instruction_table(count, frame.state.run != nullptr)) return;
  follow_sorting(frame, viewport);
  const auto& order = viewport.order;
  const auto selected = frame.state.selected_instruction();
  bool open_menu = false;
  visible_rows(count, selected && !order.empty() ? place_of(order, *selected) : selected, [&](std::size_t place) {
    const std::size_t instruction = order.empty() ? place : order[place];
    open_menu |= draw_row(frame, instruction, instruction == selected);
  });
  ImGui::EndTable();
  node_menu(frame, open_menu);
}

}  // namespace dimscope
