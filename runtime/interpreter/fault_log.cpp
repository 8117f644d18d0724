#include "runtime/interpreter/fault_log.hpp"

#include <algorithm>
#include <utility>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

constexpr std::size_t most_listed = 8;

std::string describe_repeats(const std::set<std::int32_t>& instructions) {
  std::vector<std::string> numbers;
  for (const std::int32_t instruction : instructions) {
    if (numbers.size() == most_listed) break;
    numbers.push_back(std::to_string(instruction));
  }
  if (instructions.size() > most_listed) numbers.push_back(fmt::format("{} more", instructions.size() - most_listed));
  return fmt::format("the same at instruction{} {}", instructions.size() == 1 ? "" : "s", listed(numbers));
}

}  // namespace

Taint FaultLog::add_node(TaintNode node) {
  nodes_.push_back(node);
  return static_cast<Taint>(nodes_.size() - 1);
}

Taint FaultLog::report(const std::string& key, std::optional<std::int32_t> instruction, Effect effect,
                       const std::function<Finding()>& describe) {
  if (!entry_of_key_.contains(key)) {
    entries_.push_back({.finding = describe(), .effect = effect, .is_at_instruction = instruction.has_value()});
    if (effect == Effect::spoils) {
      entries_.back().taint = add_node({.entry = entries_.size() - 1});
      ++spoiling_faults_;
    }
    entry_of_key_[key] = entries_.size() - 1;
  }
  Entry& entry = entries_[entry_of_key_[key]];
  if (instruction && instruction != entry.finding.instruction) entry.repeats.insert(*instruction);
  entry.is_settled = false;
  return entry.taint;
}

Taint FaultLog::merge(Taint a, Taint b) {
  if (a == b || b == Taint::none) return a;
  if (a == Taint::none) return b;
  return add_node({.left = a, .right = b});
}

void FaultLog::reaches_result(Taint taint, const std::string& consequence) {
  std::vector<bool> seen(nodes_.size());
  seen[0] = true;
  for (std::vector<Taint> pending{taint}; !pending.empty();) {
    const auto index = std::to_underlying(pending.back());
    pending.pop_back();
    if (seen[index]) continue;
    seen[index] = true;
    const TaintNode& node = nodes_[index];
    if (node.left != Taint::none) {
      pending.insert(pending.end(), {node.left, node.right});
      continue;
    }
    std::vector<std::string>& results = entries_[node.entry].results;
    if (results.size() < most_listed && !std::ranges::contains(results, consequence)) results.push_back(consequence);
  }
}

void FaultLog::settle() {
  for (Entry& entry : entries_) entry.is_settled = true;
}

bool FaultLog::has_error() const {
  return std::ranges::any_of(
      entries_, [](const Entry& entry) { return entry.finding.severity == Severity::error && !entry.is_harmless(); });
}

bool FaultLog::has_stop() const { return std::ranges::any_of(entries_, &Entry::stops); }

Finding FaultLog::Entry::completed() const {
  Finding complete = finding;
  if (!repeats.empty()) complete.consequences.push_back(describe_repeats(repeats));
  complete.consequences.insert(complete.consequences.end(), results.begin(), results.end());
  if (is_harmless()) {
    complete.severity = Severity::warning;
    complete.consequences.emplace_back("no output is wrong because of it");
  }
  return complete;
}

Diagnosis FaultLog::diagnosis(const std::string& method) const {
  Diagnosis diagnosis;
  for (const Entry& entry : entries_) {
    diagnosis.findings.push_back(entry.completed());
    diagnosis.findings.back().method = method;
  }

  const auto stop = std::ranges::find_if(entries_, &Entry::stops);
  const auto wrong = std::ranges::find(diagnosis.findings, Severity::error, &Finding::severity);
  if (stop != entries_.end()) {
    diagnosis.verdict = stop->effect == Effect::aborts ? Verdict::abort : Verdict::error;
    diagnosis.error_code = stop->finding.error_code;
    if (stop->is_at_instruction) diagnosis.instruction = stop->finding.instruction;
  } else if (wrong != diagnosis.findings.end()) {
    diagnosis.verdict = Verdict::wrong;
    diagnosis.instruction = wrong->instruction;
  } else if (std::ranges::contains(diagnosis.findings, FindingKind::unchecked, &Finding::kind)) {
    diagnosis.verdict = Verdict::unknown;
  }
  sort_findings(diagnosis.findings);
  return diagnosis;
}

}  // namespace dimscope
