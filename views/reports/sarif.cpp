#include "views/reports/sarif.hpp"

#include <cctype>
#include <set>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"
#include "views/reports/page_parts.hpp"
#include "views/reports/report_text.hpp"

namespace dimscope {
namespace {

/// In a SARIF message, braces are placeholders and "[text](target)" is a link.
Json message(std::string_view text) {
  std::string plain;
  for (const char character : text) {
    if (character == '{' || character == '}') plain += character;
    if (character == '(' && plain.ends_with(']')) plain += ' ';
    plain += character;
  }
  return {{"text", plain}};
}

/// A relative path stays relative, as code scanning wants it. No path can pass for another scheme or a host.
std::string uri_of(std::string_view path) {
  while (path.starts_with("//")) path.remove_prefix(1);
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool is_plain = std::isalnum(byte) || std::string_view("/._-~").contains(static_cast<char>(byte));
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Json location(const SourceLine& source, const std::string& file) {
  Json physical = {{"artifactLocation", {{"uri", uri_of(source.known() ? source.file : file)}}}};
  if (source.known() && source.line > 0) physical["region"] = {{"startLine", source.line}};
  return {{"physicalLocation", std::move(physical)}};
}

Json result(std::string_view rule, std::string_view level, std::string_view text, Json place, const std::string& node) {
  if (!node.empty()) place["logicalLocations"] = Json::array({{{"name", node}}});
  return {
      {"ruleId", rule}, {"level", level}, {"message", message(text)}, {"locations", Json::array({std::move(place)})}};
}

std::string log_of(Json results) {
  std::set<std::string> ids;
  for (const Json& each : results) ids.insert(each["ruleId"].get<std::string>());
  Json rules = Json::array();
  for (const std::string& id : ids) rules.push_back({{"id", id}});
  Json run = {{"tool", {{"driver", {{"name", "dimscope"}, {"rules", std::move(rules)}}}}},
              {"results", std::move(results)}};
  const Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({std::move(run)})}};
  return dump_json(log, 1) + "\n";
}

}  // namespace

std::string report_sarif(const Report& report) {
  const std::string file = report.document->path.string();
  Json results = Json::array();
  for (const Finding& finding : report.diagnosis.findings) {
    Json entry = result(name_of(finding.kind), name_of(finding.severity), finding_body(finding),
                        location(finding.source, file), finding.node);
    if (finding.pass_source.known()) {
      Json pass = location(finding.pass_source, file);
      pass["message"] = message(printable(finding.pass));
      entry["relatedLocations"] = Json::array({std::move(pass)});
    }
    results.push_back(std::move(entry));
  }
  return log_of(std::move(results));
}

std::string comparison_sarif(const Comparison& comparison, const std::string& file) {
  Json results = Json::array();
  for (const StepDiff& step_diff : comparison.step_diffs) {
    for (const NodeChange& change : step_diff.diff.changes) {
      std::string text =
          printable(fmt::format("{}: {} {}", step_diff.title, name_of(change.kind), scoped_name(change)));
      for (const FieldChange& field : change.fields) text += "\n" + printable(describe(field));
      results.push_back(result(fmt::format("node-{}", name_of(change.kind)), "note", text,
                               location(change.node().source, file), change.node().name));
    }
  }
  return log_of(std::move(results));
}

}  // namespace dimscope
