#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "model/base/target.hpp"
#include "model/document.hpp"
#include "model/finding.hpp"
#include "passes/accuracy/accuracy.hpp"

namespace dimscope {

/// A diagnosis, with what it is about.
struct Report {
  DocumentPtr document;
  std::string method;  ///< As asked for: empty means all.
  Target target;
  bool was_run = false;
  Diagnosis diagnosis;
  std::vector<std::string> remarks;  ///< What else the command did, a line each: a repair, a file written.
  AccuracyPtr accuracy;              ///< With its layers ranked, if that was asked for.
};

enum class ReportFormat : std::uint8_t { text, json, markdown, html, sarif, svg };

/// By the file's extension. Fails, listing the choices, on any other.
ReportFormat report_format_for(const std::filesystem::path& path);

std::string render_report(const Report& report, ReportFormat format);

/// The verdict as one sentence. One without a fault says how far it reaches.
std::string verdict_sentence(const Diagnosis& diagnosis, const Target& target, bool has_program);
std::string verdict_sentence(const Report& report);

}  // namespace dimscope
