#include "views/reports/report_json.hpp"

#include "model/formats/json.hpp"
#include "views/reports/accuracy_report.hpp"

namespace dimscope {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json operand_json(const Operand& operand) {
  return {{"name", operand.name},           {"dtype", name_of(operand.dtype)}, {"sizes", operand.sizes},
          {"dim_order", operand.dim_order}, {"at_fault", operand.at_fault},    {"remark", or_null(operand.remark)}};
}

Json finding_json(const Finding& finding) {
  Json operands = Json::array();
  for (const Operand& operand : finding.operands) operands.push_back(operand_json(operand));
  return {{"kind", name_of(finding.kind)},
          {"severity", name_of(finding.severity)},
          {"message", finding.message},
          {"method", or_null(finding.method)},
          {"pass", or_null(finding.pass)},
          {"suspects", finding.suspects},
          {"node", or_null(finding.node)},
          {"instruction", finding.instruction},
          {"operator", or_null(finding.op)},
          {"error_code", finding.error_code},
          {"source", or_null(finding.source.location())},
          {"pass_source", or_null(finding.pass_source.location())},
          {"operands", std::move(operands)},
          {"rule", or_null(finding.rule)},
          {"cause_kind", finding.cause_kind.transform([](CauseKind kind) { return name_of(kind); })},
          {"cause", or_null(finding.cause)},
          {"exception", or_null(finding.exception)},
          {"consequences", finding.consequences},
          {"next", or_null(finding.next)}};
}

Json methods_json(const Diagnosis& diagnosis) {
  Json methods = Json::array();
  for (const auto& [name, verdict] : diagnosis.methods) {
    methods.push_back({{"name", name}, {"verdict", name_of(verdict)}});
  }
  return methods;
}

Json coverage_json(const Diagnosis& diagnosis) {
  Json unchecked = Json::array();
  for (const Finding* finding : diagnosis.unchecked()) {
    unchecked.push_back({{"name", finding->unchecked}, {"reason", finding->message}});
  }
  return {{"passes", diagnosis.coverage.passes},
          {"unchecked_passes", diagnosis.coverage.unchecked_passes},
          {"python_operators", diagnosis.coverage.python_operators},
          {"witnessed", diagnosis.coverage.is_witnessed},
          {"unchecked", std::move(unchecked)}};
}

}  // namespace

std::string report_json(const Report& report) {
  Json findings = Json::array();
  for (const Finding& finding : report.diagnosis.findings) findings.push_back(finding_json(finding));
  Json json = {{"file", report.document->path.string()},
               {"executorch", to_string(report.target.release)},
               {"kernels", name_of(report.target.kernels)},
               {"rule", name_of(report.target.rule)},
               {"verdict", name_of(report.diagnosis.verdict)},
               {"summary", verdict_sentence(report)},
               {"error_code", report.diagnosis.error_code},
               {"instruction", report.diagnosis.instruction},
               {"methods", methods_json(report.diagnosis)},
               {"coverage", coverage_json(report.diagnosis)},
               {"findings", std::move(findings)},
               {"remarks", report.remarks}};
  if (report.accuracy) json.update(accuracy_json(*report.accuracy));
  return dump_json(json, 1) + "\n";
}

}  // namespace dimscope
