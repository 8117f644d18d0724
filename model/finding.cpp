#include "model/finding.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

bool stops_everything(FindingKind kind) {
  using enum FindingKind;
  return kind == pass_failed || kind == missing_val || kind == missing_spec || kind == stale_val ||
         kind == spec_differs_from_val || kind == kernel_refuses || kind == missing_kernel || kind == input_refused ||
         kind == load_refused || kind == input_not_exported;
}

std::string_view error_name(int code) {
  constexpr std::pair<int, std::string_view> names[] = {
      {0x00, "Ok"},
      {0x01, "Internal"},
      {0x02, "InvalidState"},
      {0x03, "EndOfMethod"},
      {0x10, "NotSupported"},
      {0x11, "NotImplemented"},
      {0x12, "InvalidArgument"},
      {0x13, "InvalidType"},
      {0x14, "OperatorMissing"},
      {0x20, "NotFound"},
      {0x21, "MemoryAllocationFailed"},
      {0x22, "AccessFailed"},
      {0x23, "InvalidProgram"},
      {0x24, "InvalidExternalData"},
      {0x25, "OutOfResources"},
      {0x30, "DelegateInvalidCompatibility"},
      {0x31, "DelegateMemoryAllocationFailed"},
      {0x32, "DelegateInvalidHandle"},
  };
  const auto* found = std::ranges::find(names, code, &std::pair<int, std::string_view>::first);
  return found == std::end(names) ? "an unknown error" : found->second;
}

}  // namespace

bool Diagnosis::has_error() const { return std::ranges::contains(findings, Severity::error, &Finding::severity); }

Observation left_unchecked(std::string_view name, std::string message) {
  return {.kind = FindingKind::unchecked, .message = std::move(message), .unchecked = std::string(name)};
}

std::vector<const Finding*> Diagnosis::unchecked() const {
  std::vector<const Finding*> firsts;
  std::set<std::string_view> names;
  for (const Finding& finding : findings) {
    if (finding.kind == FindingKind::unchecked && names.insert(finding.unchecked).second) firsts.push_back(&finding);
  }
  return firsts;
}

bool names_unchecked(std::string_view name, const Observation& finding) {
  const auto starts = [](std::string_view whole, std::string_view part) {
    return whole == part || whole.starts_with(fmt::format("{}.", part));
  };
  return starts(finding.unchecked, name) || starts(name, finding.unchecked);
}

bool is_worse(const Observation& a, const Observation& b) {
  return std::pair(a.severity, !stops_everything(a.kind)) < std::pair(b.severity, !stops_everything(b.kind));
}

void sort_findings(std::vector<Finding>& findings) { std::ranges::stable_sort(findings, is_worse); }

std::string_view name_of(FindingKind kind) {
  constexpr std::string_view names[] = {
      "spec-differs-from-val", "missing-val",  "missing-spec",       "layout-changed",   "value-changed",
      "pass-failed",           "stale-val",    "kernel-refuses",     "missing-kernel",   "silently-wrong",
      "memory-overlap",        "input-layout", "unwritten-read",     "non-finite",       "unchecked",
      "input-refused",         "load-refused", "input-not-exported", "state-not-shared", "training-mode",
      "prediction-overruled",  "accuracy-lost"};
  return names[std::to_underlying(kind)];
}

std::string_view name_of(CauseKind kind) {
  constexpr std::string_view names[] = {
      "inputs-outside-export", "size-frozen",       "input-values",      "input-sizes",       "broke-the-graph",
      "left-bad-meta",         "believed-bad-meta", "memory-plan",       "layout-from-pass",  "layout-from-model",
      "made-the-call",         "changed-operand",   "changed-signature", "left-behind",       "raised",
      "changed-values",        "froze-randomness",  "exporter",          "relabelled-weight", "ran-on-specs",
      "misled-backend",        "serializer",        "backend",           "emitter",           "as-written",
      "quantization",          "half-precision"};
  return names[std::to_underlying(kind)];
}

std::string_view name_of(Severity severity) {
  constexpr std::string_view names[] = {"error", "warning", "note"};
  return names[std::to_underlying(severity)];
}

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view names[] = {"ok", "error", "abort", "wrong", "unknown"};
  return names[std::to_underlying(verdict)];
}

std::string describe_error_code(int code) { return fmt::format("{} ({}, {:#x})", error_name(code), code, code); }

}  // namespace dimscope
