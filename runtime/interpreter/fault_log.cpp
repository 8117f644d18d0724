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

Taint FaultLog::report(const FaultKey& key, std::optional<std::int32_t> instruction, Effect effect,
                       const std::function<Fault()>& describe) {
  if (!entry_of_key_.contains(key)) {
    entries_.push_back({.fault = describe(), .effect = effect, .is_at_instruction = instruction.has_value()});
    if (effect == Effect::spoils) {
      entries_.back().taint = add_node({.entry = entries_.size() - 1});
      ++spoiling_faults_;
    }
    entry_of_key_[key] = entries_.size() - 1;
  }
  Entry& entry = entries_[entry_of_key_[key]];
  if (instruction && instruction != entry.fault.instruction) entry.repeats.insert(*instruction);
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
      entries_, [](const Entry& entry) { return entry.fault.severity == Severity::error && !entry.is_harmless(); });
}

bool FaultLog::has_stop() const { return std::ranges::any_of(entries_, &Entry::stops); }

Fault FaultLog::Entry::completed() const {
  Fault complete = fault;
  if (!repeats.empty()) complete.consequences.push_back(describe_repeats(repeats));
  complete.consequences.insert(complete.consequences.end(), results.begin(), results.end());
  if (is_harmless()) {
    complete.severity = Severity::warning;
    complete.consequences.emplace_back("no output is wrong because of it");
  }
  return complete;
}

Prediction FaultLog::prediction(const std::string& method) const {
  Prediction prediction;
  for (const Entry& entry : entries_) {
    prediction.faults.push_back(entry.completed());
    prediction.faults.back().method = method;
  }

  const auto stop = std::ranges::find_if(entries_, &Entry::stops);
  const auto wrong = std::ranges::find(prediction.faults, Severity::error, &Fault::severity);
  if (stop != entries_.end()) {
    prediction.verdict = stop->effect == Effect::aborts ? Verdict::abort : Verdict::error;
    prediction.error_code = stop->fault.error_code;
    if (stop->is_at_instruction) prediction.instruction = stop->fault.instruction;
  } else if (wrong != prediction.faults.end()) {
    prediction.verdict = Verdict::wrong;
    prediction.instruction = wrong->instruction;
  } else if (std::ranges::contains(prediction.faults, FindingKind::unchecked, &Fault::kind)) {
    prediction.verdict = Verdict::unknown;
  }
  std::ranges::stable_sort(prediction.faults, is_worse);
  return prediction;
}

}  // namespace dimscope
