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

std::optional<Fault> first_non_finite(Machine machine, bool seeks_nan) {
  const Method& method = machine.state.loaded->method;
  const std::string_view noun = seeks_nan ? "NaN" : "infinity";
  for (std::optional<std::size_t> writer;; writer = machine.state.position, machine.step()) {
    for (const auto& [slot, datum] : machine.state.writes) {
      const NonFinite counts = count_non_finite(datum);
      const std::int64_t count = seeks_nan ? counts.nans : counts.infinities;
      if (count == 0) continue;
      Fault fault{{.kind = FindingKind::non_finite, .severity = Severity::warning}};
      fault.message = writer ? fmt::format("the first {} comes from {}", noun, instruction_name(method, *writer))
                             : fmt::format("{} already holds {}", value_name(method, slot), noun);
      fault.operands = {at_fault(operand_for(value_name(method, slot), datum->faithful, slot),
                                 fmt::format("{} in {} of {} elements", noun, count, datum->faithful.numel()))};
      if (writer) place(fault, method, *writer);
      return fault;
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
  auto fault = first_non_finite(start, total.nans > 0);
  if (!fault) return;
  fault->consequences.push_back(fmt::format("the outputs hold {} and {}", counted(total.nans, "NaN"),
                                            counted(total.infinities, "infinity", "infinities")));
  log.report({FaultKey::Site::non_finite, fault->instruction.value_or(-1)}, {}, FaultLog::Effect::none,
             [&] { return *fault; });
  if (total.nans == 0 || !start.state.are_inputs_invented) return;
  log.report({FaultKey::Site::made_up_nan}, {}, FaultLog::Effect::none, [] {
    return Fault{left_unchecked(unchecked::inputs, "the results are not checked: our made-up inputs give NaN"),
                 Broken::made_up_inputs};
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
    log.report({FaultKey::Site::test_case, static_cast<std::int64_t>(i)}, {}, FaultLog::Effect::none, [&] {
      const std::string name = fmt::format("output {}", i);
      Fault fault{{.kind = FindingKind::silently_wrong, .severity = Severity::error, .message = message},
                  Broken::test_case};
      fault.operands = {at_fault(operand_for(name, actual, outputs[i]->value))};
      fault.consequences = describe_difference(name, actual, wanted);
      return fault;
    });
  }
}

}  // namespace dimscope
