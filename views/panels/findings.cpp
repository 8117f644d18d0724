#include <algorithm>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"
#include "views/panels/split.hpp"
#include "views/state/marks.hpp"
#include "views/state/navigation.hpp"

namespace dimscope {
namespace {

void draw_list(const Frame& frame) {
  const auto& findings = frame.state.diagnosis->findings;
  visible_rows(findings.size(), frame.state.finding, [&](std::size_t index) {
    const Finding& finding = findings[index];
    if (row(index == frame.state.finding, em(2) + ImGui::GetStyle().ItemSpacing.y)) frame.actions.show_finding(index);
    landmark("finding", std::to_string(index));
    tooltip(finding.message);
    bold(fmt::format("{} {}", symbol_of(finding.severity), name_of(finding.kind)), colour_of(finding.severity));
    const std::string& place = !finding.pass.empty()   ? finding.pass
                               : !finding.node.empty() ? finding.node
                                                       : finding.message;
    elided_name(place, palette().muted);
    ImGui::Spacing();
  });
}

/// Starts a line of the diagnosis, whose text then wraps under itself.
void label(std::string_view name) {
  ImGui::TableNextColumn();
  muted(name);
  ImGui::TableNextColumn();
}

void draw_operand(const Frame& frame, const Finding& finding, const Operand& operand, float sizes_width) {
  ImGui::TableNextColumn();
  const bool clicked = link(operand.name);
  landmark("operand", operand.name);
  if (const auto node = node_of(frame.subject(), finding, operand); node && clicked) frame.actions.select(*node);
  ImGui::TableNextColumn();
  const auto font = Scoped::font(mono_font());
  const float start = ImGui::GetCursorPosX();
  text(fmt::format("{} {}", name_of(operand.dtype), format_sizes(operand.sizes)));
  ImGui::SameLine();
  ImGui::SetCursorPosX(start + sizes_width + em(0.6F));
  text(describe_order(operand.dim_order), colour_of_order(operand.dim_order));
  if (!operand.at_fault && operand.remark.empty()) return;
  const std::string remark = "← " + (operand.remark.empty() ? "at fault" : operand.remark);
  same_line_if_fits(width_of(remark));
  wrapped(remark, operand.at_fault ? colour_of(finding.severity) : palette().muted);
}

void draw_operands(const Frame& frame, const Finding& finding) {
  constexpr std::size_t most_shown = 24;
  const auto shown = std::span(finding.operands).first(std::min(finding.operands.size(), most_shown));
  float sizes_width = 0;
  for (const Operand& operand : shown) {
    const auto font = Scoped::font(mono_font());
    sizes_width =
        std::max(sizes_width, width_of(fmt::format("{} {}", name_of(operand.dtype), format_sizes(operand.sizes))));
  }
  for (const Operand& operand : shown) draw_operand(frame, finding, operand, sizes_width);
  if (shown.size() == finding.operands.size()) return;
  label("");
  muted(fmt::format("and {} more", finding.operands.size() - shown.size()));
}

void draw_next(const Frame& frame, const Finding& finding) {
  label("next");
  wrapped(finding.next);
  if (finding.severity != Severity::error || !frame.state.has_program() || is_elsewhere(frame.subject(), finding)) {
    return;
  }
  const auto padding = Scoped::style(ImGuiStyleVar_FramePadding, {em(0.5F), 0});
  same_line_if_fits(em(9));
  if (finding.is_for_fix) {
    command_button(frame, "repair.fix", "Fix…");
    ImGui::SameLine();
  }
  command_button(frame, "repair.reduce", "Reduce…");
}

void draw_message(const Frame& frame, const Finding& finding, std::size_t index) {
  const auto font = Scoped::font(bold_font());
  const bool clicked =
      link(finding.message, finding.severity == Severity::note ? palette().text : colour_of(finding.severity));
  landmark("finding", "message");
  if (clicked && finding.instruction) {
    frame.actions.edit([at = *finding.instruction](AppState& state) { show_instruction(state, at); });
  } else if (clicked) {
    frame.actions.show_finding(index);
  }
}

void draw_detail(const Frame& frame, std::size_t index) {
  const Finding& finding = frame.state.diagnosis->findings[index];
  draw_message(frame, finding, index);
  if (is_elsewhere(frame.subject(), finding)) {
    if (link(fmt::format("This is in method {}. Show it", finding.method))) {
      frame.actions.push(action::ChooseMethod{finding.method});
    }
    landmark("finding", "method");
  }
  if (!ImGui::BeginTable("detail", 2)) return;
  float label_width = width_of("cause");
  for (const Operand& operand : finding.operands) label_width = std::max(label_width, width_of(operand.name));
  ImGui::TableSetupColumn("", ImGuiTableColumnFlags_WidthFixed, std::min(label_width + 1, em(12)));
  // Many operands would push the cause out of sight.
  const bool has_few_operands = finding.operands.size() <= 3;
  if (has_few_operands) draw_operands(frame, finding);
  if (!finding.rule.empty()) {
    label("rule");
    wrapped(finding.rule);
  }
  if (!finding.cause.empty()) {
    label("cause");
    if (link(finding.cause)) frame.actions.show_finding(index);
    landmark("finding", "cause");
  }
  if (finding.source.known()) {
    label("at");
    source_link(frame, finding.source);
  }
  if (!finding.next.empty()) draw_next(frame, finding);
  if (!has_few_operands) draw_operands(frame, finding);
  if (finding.pass_source.known()) {
    label("pass");
    source_link(frame, finding.pass_source);
  }
  for (const std::string& consequence : finding.consequences) {
    label("also");
    wrapped(consequence);
  }
  ImGui::EndTable();
}

}  // namespace

void draw_findings(const Frame& frame) {
  const AppState& state = frame.state;
  if (!state.diagnosis && state.activity) {
    empty_state("Checking…", "The findings will appear here.");
    return;
  }
  if (!state.diagnosis) {
    empty_state("Not checked", "The check did not finish. Reload (Ctrl+R) to start it again.");
    return;
  }
  if (state.diagnosis->findings.empty()) {
    empty_state("No findings", state.diagnosed_by_run
                                   ? "The run agrees with PyTorch. Run > Inputs has other inputs to try."
                                   : "The metadata shows no fault. Run (F5) to compare the values too.");
    return;
  }
  const float share = std::min(em(15) / ImGui::GetContentRegionAvail().x, 0.33F);
  split(
      frame, "findings", Split::side_by_side, share, [&] { draw_list(frame); },
      [&] {
        const auto id = Scoped::id(state.finding.value_or(0));
        if (ImGui::BeginChild("detail")) draw_detail(frame, state.finding.value_or(0));
        ImGui::EndChild();
      });
}

void draw_log(const Frame& frame) {
  const auto& log = frame.state.log;
  visible_rows(log.size(), log.size() - 1, [&](std::size_t index) {
    if (row(false)) frame.actions.push(action::Copy{log[index].text});
    elided(log[index].is_error ? "✖ " + log[index].text : log[index].text, log[index].is_error ? palette().error : 0);
  });
}

}  // namespace dimscope
