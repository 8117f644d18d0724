#include "views/reports/report.hpp"

#include "model/error.hpp"
#include "views/reports/report_json.hpp"
#include "views/reports/report_page.hpp"
#include "views/reports/report_text.hpp"
#include "views/reports/sarif.hpp"

namespace dimscope {
namespace {

std::string runtime_name(const Target& target) {
  std::string name = "ExecuTorch " + to_string(target.release);
  if (target.kernels == KernelLibrary::portable) name += " with portable kernels";
  if (target.rule != LayoutRule::label) name += fmt::format(" under the {} rule", name_of(target.rule));
  return name;
}

}  // namespace

ReportFormat report_format_for(const std::filesystem::path& path) {
  const std::string extension = path.extension();
  if (extension == ".html" || extension == ".htm") return ReportFormat::html;
  if (extension == ".md") return ReportFormat::markdown;
  if (extension == ".json") return ReportFormat::json;
  if (extension == ".sarif") return ReportFormat::sarif;
  if (extension == ".svg") return ReportFormat::svg;
  if (extension == ".txt") return ReportFormat::text;
  fail("{}: a report's name ends in .html, .md, .json, .sarif, .svg or .txt", path.string());
}

std::string render_report(const Report& report, ReportFormat format) {
  switch (format) {
    case ReportFormat::json:
      return report_json(report);
    case ReportFormat::markdown:
      return to_markdown(report_page(report));
    case ReportFormat::html:
      return to_html(report_page(report));
    case ReportFormat::sarif:
      return report_sarif(report);
    case ReportFormat::svg:
      return report_svg(report);
    case ReportFormat::text:
      break;
  }
  return report_text(report);
}

std::string verdict_sentence(const Report& report) {
  const Diagnosis& diagnosis = report.diagnosis;
  const std::string runtime = runtime_name(report.target);
  const std::string place = diagnosis.instruction ? fmt::format(" at instruction {}", *diagnosis.instruction) : "";
  const bool is_only_graphs = report.document && !report.document->program;
  switch (diagnosis.verdict) {
    case Verdict::ok:
      if (is_only_graphs) return "No fault found in the passes; there is no program to hold against the runtime";
      return report.was_run ? fmt::format("{} runs this program correctly on these inputs", runtime)
                            : fmt::format("No fault found for {}", runtime);
    case Verdict::error:
      if (!diagnosis.error_code &&
          std::ranges::contains(diagnosis.findings, FindingKind::load_refused, &Finding::kind)) {
        return fmt::format("The compile for {} gives an invalid program", runtime);
      }
      if (!diagnosis.error_code) return fmt::format("The compile for {} fails", runtime);
      return fmt::format("{} fails with {}{}", runtime, describe_error_code(*diagnosis.error_code), place);
    case Verdict::abort:
      return fmt::format("{} aborts{}", runtime, place);
    case Verdict::wrong:
      if (is_only_graphs) return "The passes change the model's results";
      return fmt::format("{} returns Ok and wrong values{}", runtime, place.empty() ? "" : ", starting" + place);
    case Verdict::unknown:
      break;
  }
  return fmt::format("No fault found for {} in what we could check, which is not everything", runtime);
}

}  // namespace dimscope
