#include "views/reports/report.hpp"

#include <algorithm>
#include <utility>

#include "model/base/error.hpp"
#include "views/reports/report_json.hpp"
#include "views/reports/report_page.hpp"
#include "views/reports/report_text.hpp"
#include "views/reports/sarif.hpp"

namespace dimscope {
namespace {

std::string runtime_name(const Target& target) {
  std::string name = describe(target.release);
  if (target.kernels == KernelLibrary::portable) name += " with portable kernels";
  if (target.rule != LayoutRule::label) name += fmt::format(" under the {} rule", name_of(target.rule));
  return name;
}

/// "forward", "encoder and decoder", "all 9 methods".
std::string methods_text(const Diagnosis& diagnosis) {
  constexpr std::size_t most_named = 3;
  if (diagnosis.methods.size() > most_named) return fmt::format("all {} methods", diagnosis.methods.size());
  std::vector<std::string> names;
  for (const MethodVerdict& method : diagnosis.methods) {
    if (!method.name.empty()) names.push_back(method.name);
  }
  return names.empty() ? "this file" : listed(names);
}

/// " at instruction 2", and " of encoder" where there is more than one method.
std::string place_text(const Diagnosis& diagnosis) {
  std::string place = diagnosis.instruction ? fmt::format(" at instruction {}", *diagnosis.instruction) : "";
  const auto worst = std::ranges::find(diagnosis.methods, diagnosis.verdict, &MethodVerdict::verdict);
  if (diagnosis.methods.size() > 1 && worst != diagnosis.methods.end()) {
    place += fmt::format(" {} {}", place.empty() ? "in" : "of", worst->name);
  }
  return place;
}

std::string values_text(const Coverage& coverage) {
  constexpr std::string_view inputs[] = {"made-up inputs", "its stored inputs", "the given inputs"};
  constexpr std::string_view yardsticks[] = {"", "a layout-correct run of the same program", "the exported graph",
                                             "PyTorch"};
  if (coverage.yardstick == Yardstick::none) return "values were not compared";
  return fmt::format("values agree with {} on {}", yardsticks[std::to_underlying(coverage.yardstick)],
                     inputs[std::to_underlying(coverage.inputs)]);
}

/// What else than our model of the runtime a verdict rests on.
std::string basis_text(const Coverage& coverage) {
  if (coverage.is_witnessed) return ", where the installed runtime ran it";
  if (coverage.python_operators.empty()) return "";
  return fmt::format("; for {} this rests on Python code, and not on a device's kernel",
                     some_of(coverage.python_operators));
}

/// "forward for ExecuTorch 1.6.0 with the wheel's kernels".
std::string scope_text(const Diagnosis& diagnosis, const Target& target, bool has_program) {
  const std::string methods = methods_text(diagnosis);
  if (!has_program) return fmt::format("the passes of {}, which has no program", methods);
  const bool is_wheel = target.kernels == KernelLibrary::wheel;
  return fmt::format("{} for {}{}", methods, runtime_name(target), is_wheel ? " with the wheel's kernels" : "");
}

std::string unchecked_text(const Diagnosis& diagnosis) {
  std::vector<std::string> names;
  for (const Finding* finding : diagnosis.unchecked()) names.push_back(finding->unchecked);
  return listed(names);
}

bool is_no_error_but_lost_accuracy(const Finding& finding) {
  return finding.severity != Severity::error || finding.kind == FindingKind::accuracy_lost;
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
  return verdict_sentence(report.diagnosis, report.target, report.document->program != nullptr);
}

std::string verdict_sentence(const Diagnosis& diagnosis, const Target& target, bool has_program) {
  const std::string runtime = runtime_name(target);
  const std::string place = place_text(diagnosis);
  const auto has = [&](FindingKind kind) { return std::ranges::contains(diagnosis.findings, kind, &Finding::kind); };
  switch (diagnosis.verdict) {
    case Verdict::ok:
      return fmt::format("No fault in {}; {}{}", scope_text(diagnosis, target, has_program),
                         values_text(diagnosis.coverage), basis_text(diagnosis.coverage));
    case Verdict::error:
      if (!diagnosis.error_code && has(FindingKind::load_refused)) {
        return fmt::format("The compile for {} gives an invalid program", runtime);
      }
      if (!diagnosis.error_code) return fmt::format("The compile for {} fails", runtime);
      return fmt::format("{} fails with {}{}", runtime, describe_error_code(*diagnosis.error_code), place);
    case Verdict::abort:
      return fmt::format("{} aborts{}", runtime, place);
    case Verdict::wrong:
      if (has(FindingKind::input_not_exported)) {
        return "The model was not exported for these inputs, and the runtime does not notice";
      }
      if (std::ranges::all_of(diagnosis.findings, is_no_error_but_lost_accuracy)) {
        return "The quantized model is too far from the float one";
      }
      if (!has_program) return "The passes change the model's results";
      return fmt::format("{} returns Ok and wrong values{}{}", runtime, diagnosis.instruction ? ", starting" : "",
                         place);
    case Verdict::unknown:
      break;
  }
  return fmt::format("No fault in what we could check of {}; unchecked: {}", scope_text(diagnosis, target, has_program),
                     unchecked_text(diagnosis));
}

}  // namespace dimscope
