#include "passes/accuracy/device.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "model/base/error.hpp"
#include "model/program/program_graph.hpp"
#include "passes/diagnosis/verdict.hpp"
#include "passes/diagnosis/wording/remarks.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/run.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {
namespace {

/// The values that the runtime logs for an instruction, in its order: a kernel's return value, a delegate's arguments.
std::vector<ValueIndex> logged_values(const Method& method, const Instruction& instruction) {
  if (const auto* call = std::get_if<DelegateCall>(&instruction)) return call->args;
  const auto* call = std::get_if<KernelCall>(&instruction);
  if (call == nullptr || call->args.empty()) return {};
  if (const auto* list = std::get_if<TensorList>(&method.values[call->args.back()])) return list->items;
  return {call->args.back()};
}

using How = DeviceDifference::How;

class DeviceComparison {
 public:
  DeviceComparison(const Program& program, const Method& method, const Target& target)
      : method_(method),
        target_(target),
        is_quantized_(is_quantized(program, method, target.release)),
        run_(program, method, {.target = target}) {}

  void compare(const Inputs& inputs, const DeviceRun& device) {
    run_.start(inputs);
    for (const DeviceCall& call : device.calls) {
      expect_same_program(method_, call);
      if (found_ || call.values.empty()) continue;
      run_.run_to(call.instruction);
      run_.step();
      if (run_.state() == Run::State::refused) break;
      compare_call(call);
    }
    run_.finish();
    if (run_.state() == Run::State::refused && !device.outputs.empty() && !found_) {
      found_ =
          mispredicted(fmt::format("the device finished a run that ExecuTorch {} refuses", to_string(target_.release)));
    }
    compare_outputs(device.outputs, run_.outputs());
  }

  [[nodiscard]] std::size_t agreed() const { return agreed_; }

  std::optional<DeviceDifference> finish() {
    if (!found_ && agreed_ == 0) {
      found_ = {left_unchecked(unchecked::etdump, "the ETDump has no values to compare with ours"), How::no_values};
    }
    if (found_) found_->method = method_.name;
    return std::move(found_);
  }

 private:
  /// Where a value rounds to another level on the device, all that follows is a little off.
  [[nodiscard]] std::optional<Difference> difference(const std::optional<Array>& device,
                                                     const std::optional<Array>& ours) const {
    if (!device || !ours) return std::nullopt;
    const Tolerance tolerance = Tolerance{rounding_tolerance(device->dtype), is_quantized_}.on_another_processor();
    const Difference found = compare_values(to_tensor(*device), to_tensor(*ours), tolerance.relative);
    const bool is_rounding = found && is_quantized_ && tolerance.accepts(to_tensor(*device), to_tensor(*ours));
    return is_rounding ? Difference{} : found;
  }

  void compare_call(const DeviceCall& call) {
    const std::vector<ValueIndex> indices = logged_values(method_, method_.instructions[call.instruction]);
    for (std::size_t i = 0; i < std::min(indices.size(), call.values.size()) && !found_; ++i) {
      if (indices[i] == no_value || !call.values[i].array) continue;
      const std::string what = fmt::format("instruction {}, {},", call.instruction, method_.label_of(call.instruction));
      compare_value(what, call.values[i].array, run_.value(indices[i]));
      if (!found_) continue;
      found_->instruction = call.instruction;
      found_->op = method_.label_of(call.instruction);
      found_->node = instruction_node_name(method_, call.instruction);
    }
  }

  void compare_outputs(const std::vector<DeviceValue>& device, const std::vector<ValuePair>& ours) {
    for (std::size_t i = 0; i < std::min(device.size(), ours.size()); ++i) {
      if (!found_) compare_value(fmt::format("output {}", i), device[i].array, ours[i]);
      const auto error = difference(device[i].array, ours[i].reference);
      if (!found_ || found_->kind != FindingKind::silently_wrong || !error || !*error) continue;
      found_->severity = Severity::error;
      found_->consequences.push_back(fmt::format("the device's output {} is wrong: {}", i, error->describe()));
    }
  }

  void compare_value(const std::string& what, const std::optional<Array>& device, const ValuePair& ours) {
    const auto from_faithful = difference(device, ours.faithful);
    if (!from_faithful) return;
    if (!*from_faithful) {
      ++agreed_;
    } else if (const auto error = difference(device, ours.reference); error && !*error) {
      found_ = mispredicted(fmt::format("on the device {} is right, where ExecuTorch {} gets it wrong", what,
                                        to_string(target_.release)));
    } else {
      found_ = parted(what, *device, *ours.faithful, *from_faithful);
    }
  }

  static DeviceDifference mispredicted(std::string message) {
    return {left_unchecked(unchecked::etdump, std::move(message)), How::mispredicted};
  }

  [[nodiscard]] DeviceDifference parted(const std::string& what, const Array& device, const Array& ours,
                                        const Difference& error) const {
    return {{.kind = FindingKind::silently_wrong,
             .message = fmt::format("on the device {} differs from our run: {}", what, error.describe())},
            agreed_ == 0 ? How::at_first_value : How::at_later_value,
            error.sizes_differ ? std::nullopt : true_dim_order(to_tensor(device), to_tensor(ours))};
  }

  const Method& method_;
  Target target_;
  bool is_quantized_;
  Run run_;
  std::size_t agreed_ = 0;
  std::optional<DeviceDifference> found_;
};

}  // namespace

void expect_same_program(const Method& method, const DeviceCall& call) {
  if (std::cmp_greater_equal(call.instruction, method.instructions.size())) {
    fail("it is of another program: it ran instruction {}, and {} has {}", call.instruction, method.name,
         method.instructions.size());
  }
  const std::string_view label = method.label_of(call.instruction);
  if (!call.name.ends_with("_CALL") && !call.name.empty() && !label.ends_with(call.name)) {
    fail("it is of another program: its instruction {} is {}, not {}", call.instruction, call.name, label);
  }
}

std::size_t compare_with_device(const Program& program, const Method& method, const Target& target,
                                const std::vector<Inputs>& calls, const EtDump& dump, Diagnosis& diagnosis) {
  DeviceComparison comparison(program, method, target);
  for (std::size_t i = 0; i < std::min(calls.size(), dump.runs.size()); ++i) comparison.compare(calls[i], dump.runs[i]);
  if (const std::optional<DeviceDifference> found = comparison.finish()) add_finding(diagnosis, word(*found));
  return comparison.agreed();
}

}  // namespace dimscope
