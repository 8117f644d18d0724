#include "runtime/interpreter/output_checks.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/interpreter/memory_faults.hpp"
#include "runtime/tensor/agreement.hpp"
#include "runtime/tensor/dtypes.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

struct NonFinite {
  std::int64_t nans = 0;
  std::int64_t infinities = 0;
};

NonFinite count_non_finite(const DatumPtr& datum) {
  NonFinite count;
  if (!datum || !datum->faithful.has_data() || !dtypes::floathbf16.contains(datum->faithful.dtype)) return count;
  visit_floating(datum->faithful.dtype, [&]<class T>() {
    for (const T value : Values<T>(datum->faithful)) {
      if (!std::isfinite(value)) ++(std::isnan(value) ? count.nans : count.infinities);
    }
  });
  return count;
}

std::optional<Finding> first_non_finite(Machine machine, bool seeks_nan) {
  const Method& method = machine.state.loaded->method;
  const std::string_view noun = seeks_nan ? "NaN" : "infinity";
  for (std::optional<std::size_t> writer;; writer = machine.state.position, machine.step()) {
    for (const auto& [slot, datum] : machine.state.writes) {
      const NonFinite counts = count_non_finite(datum);
      const std::int64_t count = seeks_nan ? counts.nans : counts.infinities;
      if (count == 0) continue;
      Finding finding{.kind = FindingKind::non_finite, .severity = Severity::warning};
      finding.message = writer ? fmt::format("the first {} comes from {}", noun, instruction_name(method, *writer))
                               : fmt::format("{} already holds {}", value_name(method, slot), noun);
      finding.operands = {at_fault(operand_for(value_name(method, slot), datum->faithful, slot),
                                   fmt::format("{} in {} of {} elements", noun, count, datum->faithful.numel()))};
      if (writer) place(finding, method, *writer);
      return finding;
    }
    if (machine.is_at_end()) return std::nullopt;
  }
}

}  // namespace

void trace_non_finite(const Machine& start, const std::vector<DatumPtr>& outputs, FaultLog& log) {
  NonFinite total;
  for (const DatumPtr& output : outputs) {
    const NonFinite count = count_non_finite(output);
    total = {total.nans + count.nans, total.infinities + count.infinities};
  }
  if (total.nans + total.infinities == 0) return;
  auto finding = first_non_finite(start, total.nans > 0);
  if (!finding) return;
  finding->consequences.push_back(fmt::format("the outputs hold {} and {}", counted(total.nans, "NaN"),
                                              counted(total.infinities, "infinity", "infinities")));
  log.report(finding->message, {}, FaultLog::Effect::none, [&] { return *finding; });
  if (total.nans == 0 || !start.state.are_inputs_invented) return;
  log.report("made-up NaN", {}, FaultLog::Effect::none, [] {
    Finding doubt = unchecked_finding(unchecked::inputs, "the results are not checked: our made-up inputs give NaN");
    doubt.next = "give real ones with --inputs";
    return doubt;
  });
}

void follow_reference_branches(const Machine& start, std::vector<DatumPtr>& outputs) {
  Machine machine = start;
  machine.state.follows_reference = true;
  while (!machine.is_at_end()) machine.step();
  const std::vector<DatumPtr> references = machine.collect_outputs();
  // If an earlier call parted too, the mutable buffers hold nothing that PyTorch would have.
  const bool is_known = start.state.control_taint == Taint::none;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    Datum datum = *outputs[i];
    datum.other_reference = is_known && references[i] ? references[i]->reference() : Tensor{};
    outputs[i] = std::make_shared<const Datum>(std::move(datum));
  }
}

void compare_with_expected(const std::vector<DatumPtr>& outputs, const std::vector<Array>& expected, FaultLog& log) {
  // Mutated inputs come first among the outputs, and a bundle may leave them out.
  const std::size_t count = std::min(outputs.size(), expected.size());
  for (std::size_t i = outputs.size() - count; i < outputs.size(); ++i) {
    if (!outputs[i] || !outputs[i]->faithful.has_data()) continue;
    const Tensor& actual = outputs[i]->faithful;
    const Tensor wanted = to_tensor(expected[i + count - outputs.size()]);
    if (!compare_values(actual, wanted, Tolerance::of_test_case(wanted.dtype).relative)) continue;
    const std::string message = fmt::format("output {} is not what the bundled test case expects", i);
    if (outputs[i]->taint != Taint::none) {
      log.reaches_result(outputs[i]->taint, message);
      continue;
    }
    log.report(message, {}, FaultLog::Effect::none, [&] {
      return Finding{
          .kind = FindingKind::silently_wrong,
          .severity = Severity::error,
          .message = message,
          .operands = {at_fault(operand_for(fmt::format("output {}", i), actual, outputs[i]->value))},
          .cause = "no kernel is at fault: the runtime computes what the program says",
          .next = "suspect the expected values, or the compile; `python -m dimscope export.py` checks each pass",
          .consequences = describe_difference(fmt::format("output {}", i), actual, wanted)};
    });
  }
}

}  // namespace dimscope
