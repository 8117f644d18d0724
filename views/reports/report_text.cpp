#include "views/reports/report_text.hpp"

#include <algorithm>

#include "model/base/text.hpp"
#include "views/reports/accuracy_report.hpp"

namespace dimscope {
namespace {

/// More than this many findings of one severity drown the first; the other formats hold them all.
constexpr std::size_t most_shown = 10;
constexpr std::size_t narrowest_label = 6;

std::size_t widest(const std::vector<Operand>& operands, std::string (*cell)(const Operand&)) {
  std::size_t width = 0;
  for (const Operand& operand : operands) width = std::max(width, cell(operand).size());
  return width;
}

std::string name_cell(const Operand& operand) { return printable(operand.name); }
std::string type_cell(const Operand& operand) {
  return fmt::format("{} {}", name_of(operand.dtype), format_sizes(operand.sizes));
}
std::string order_cell(const Operand& operand) { return describe_order(operand.dim_order); }

std::string operand_rows(const std::vector<Operand>& operands, std::size_t label_width) {
  const std::size_t type_width = widest(operands, type_cell);
  const std::size_t order_width = widest(operands, order_cell);
  std::string text;
  for (const Operand& operand : operands) {
    text += fmt::format("  {:{}} {:{}}  ", name_cell(operand), label_width, type_cell(operand), type_width);
    if (operand.remark.empty()) {
      text += order_cell(operand) + "\n";
    } else {
      text += fmt::format("{:{}}  <- {}\n", order_cell(operand), order_width, printable(operand.remark));
    }
  }
  return text;
}

std::string quoted_line(const SourceLine& source) {
  return source.code.empty() ? source.location() : fmt::format("{}   {}", source.location(), source.code);
}

std::string findings_of(Severity severity, const Diagnosis& diagnosis) {
  std::string text;
  std::size_t count = 0;
  for (const Finding& finding : diagnosis.findings) {
    if (finding.severity != severity || ++count > most_shown) continue;
    text += severity == Severity::note ? fmt::format("note: {}\n", printable(finding.message))
                                       : finding_text(finding, diagnosis.methods.size() > 1) + "\n";
  }
  if (count > most_shown) {
    text += fmt::format("... and {}; --json and -o list them all\n\n",
                        counted(count - most_shown, fmt::format("more {}", name_of(severity))));
  }
  return text;
}

}  // namespace

std::string finding_text(const Finding& finding, bool names_method) {
  return fmt::format("{}: {}", name_of(finding.severity), finding_body(finding, names_method));
}

std::string finding_body(const Finding& finding, bool names_method) {
  const std::size_t width = std::max(narrowest_label, widest(finding.operands, name_cell));
  std::string text = fmt::format("{} [{}]\n", printable(finding.message), name_of(finding.kind));
  const auto add = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) text += fmt::format("  {:{}} {}\n", label, width, printable(value));
  };
  if (names_method) add("method", finding.method);
  text += operand_rows(finding.operands, width);
  add("rule", finding.rule);
  add("cause", finding.cause);
  if (finding.source.known()) add("at", quoted_line(finding.source));
  if (finding.pass_source.known()) add("pass", quoted_line(finding.pass_source));
  for (const std::string& consequence : finding.consequences) add("also", consequence);
  add("next", finding.next);
  return text;
}

std::string report_text(const Report& report) {
  std::string text;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    text += findings_of(severity, report.diagnosis);
  }
  for (const std::string& remark : report.remarks) text += printable(remark) + "\n";
  text += fmt::format("{}: {}\n", name_of(report.diagnosis.verdict), verdict_sentence(report));
  return report.accuracy ? text + "\n" + accuracy_text(*report.accuracy) : text;
}

}  // namespace dimscope
