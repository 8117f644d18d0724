#include "views/reports/sarif.hpp"

#include <algorithm>
#include <set>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"
#include "views/reports/escape.hpp"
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

/// No path can pass for another scheme or a host.
std::string uri_of(std::string_view path) {
  while (path.starts_with("//")) path.remove_prefix(1);
  return (path.starts_with('/') ? "file://" : "") + escape_url(path);
}

/// Absent unless the file exists, in a git repository.
std::optional<std::string> in_repository(const std::filesystem::path& file) {
  std::error_code error;
  const std::filesystem::path whole = canonical(file, error);
  for (std::filesystem::path folder = whole; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (exists(folder / ".git", error)) return whole.lexically_relative(folder).generic_string();
  }
  return std::nullopt;
}

/// From the repository's root, as code scanning wants it, wherever that can be known.
std::string path_of(const SourceLine& source, const std::filesystem::path& document) {
  if (!source.repository_path.empty()) return source.repository_path;
  return in_repository(document.parent_path() / source.file).value_or(source.file);
}

Json location(const std::string& path, int line) {
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", uri_of(path)}}}, {"region", {{"startLine", std::max(line, 1)}}}}}};
}

/// A result with no line of the user's goes to the top of `fallback`, since a library's file is in no repository.
Json users_location(const SourceLine& source, const std::filesystem::path& document, const std::string& fallback) {
  return source.known() && !source.is_library() ? location(path_of(source, document), source.line)
                                                : location(fallback, 1);
}

std::string path_of(const std::filesystem::path& document) {
  return in_repository(document).value_or(document.string());
}

/// The export script, else the document itself.
std::string script_of(const Document& document) {
  const Trace* trace = document.trace.get();
  if (trace == nullptr || !trace->script.ends_with(".py")) return path_of(document.path);
  return path_of({.file = trace->script, .repository_path = trace->script_path}, document.path);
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
  const std::filesystem::path& file = report.document->path;
  const std::string script = script_of(*report.document);
  const bool knows_repository = report.document->trace && !report.document->trace->script_path.empty();
  Json results = Json::array();
  for (const Finding& finding : report.diagnosis.findings) {
    const bool is_outside = knows_repository && finding.source.repository_path.empty();
    Json entry = result(name_of(finding.kind), name_of(finding.severity), finding_body(finding),
                        users_location(is_outside ? SourceLine{} : finding.source, file, script), finding.node);
    if (finding.pass_source.known()) {
      Json pass = location(path_of(finding.pass_source, file), finding.pass_source.line);
      pass["message"] = message(printable(finding.pass));
      entry["relatedLocations"] = Json::array({std::move(pass)});
    }
    results.push_back(std::move(entry));
  }
  return log_of(std::move(results));
}

std::string comparison_sarif(const Comparison& comparison) {
  const std::string file = path_of(comparison.file);
  Json results = Json::array();
  for (const StepDiff& step_diff : comparison.step_diffs) {
    for (const NodeChange& change : step_diff.diff.changes) {
      std::string text =
          printable(fmt::format("{}: {} {}", step_diff.title, name_of(change.kind), scoped_name(change)));
      for (const FieldChange& field : change.fields) text += "\n" + printable(describe(field));
      results.push_back(result(fmt::format("node-{}", name_of(change.kind)), "note", text,
                               users_location(change.node().source, comparison.file, file), change.node().name));
    }
  }
  return log_of(std::move(results));
}

}  // namespace dimscope
