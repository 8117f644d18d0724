#include <algorithm>

#include "model/base/error.hpp"
#include "model/base/text.hpp"
#include "model/formats/pte.hpp"
#include "passes/diagnose.hpp"
#include "passes/diagnosis/explain.hpp"
#include "passes/repair/excerpt.hpp"
#include "passes/repair/repair.hpp"
#include "runtime/check.hpp"
#include "runtime/run.hpp"

namespace dimscope {
namespace {

/// The method up to and including one instruction, with the same memory plan. For a fault that lies in the plan.
Program prefix_of(const Program& program, const Method& method, const Dataflow& flow, std::size_t last) {
  Method prefix = method;
  prefix.name = "forward";
  prefix.chains.clear();
  prefix.instructions.resize(last + 1);
  if (!prefix.sources.empty()) prefix.sources.resize(last + 1);
  for (Instruction& instruction : prefix.instructions) {
    auto* jump = std::get_if<JumpFalseCall>(&instruction);
    if (jump != nullptr) jump->destination = std::min(jump->destination, static_cast<std::int32_t>(last + 1));
  }
  prefix.outputs = flow.access[last].writes;
  describe_flat_call(prefix);
  return {.methods = {std::move(prefix)}, .external = program.external};
}

class Reducer {
 public:
  Reducer(const Program& program, const Method& method, const Target& target, Inputs inputs)
      : program_(program),
        method_(method),
        target_(target),
        flow_(analyse_dataflow(method)),
        inputs_(std::move(inputs)),
        run_(program, method, {.target = target}) {}

  Repair reduce() && {
    run_.start(inputs_);
    run_.finish();
    Prediction prediction = run_.prediction();
    if (!prediction.has_error()) prediction = check_method(program_, method_, target_);
    const Diagnosis diagnosis = explain(prediction, method_, target_);
    if (!diagnosis.has_error()) return {.remarks = {"there is no fault to reduce"}, .diagnosis = diagnosis};
    fault_ = prediction.faults.front();
    if (fault_.instruction && *fault_.instruction < std::ssize(method_.instructions)) {
      if (std::optional<Repair> reduced = cut_down(*fault_.instruction)) return std::move(*reduced);
    }
    return {.remarks = {"cannot reduce: the fault does not show in a part of the program"}, .diagnosis = diagnosis};
  }

 private:
  /// What the instruction reads, as the faulty run had it: its numbers, and with `tensors` those too.
  std::map<ValueIndex, Array> operands_of(std::size_t instruction, bool tensors) {
    std::map<ValueIndex, Array> operands;
    for (const ValueIndex read : flow_.access[instruction].reads) {
      const bool is_tensor = method_.tensor(read) != nullptr;
      const bool is_computed = flow_.values[read].writer != before_first_instruction;
      if (is_tensor ? !tensors : !is_computed) continue;
      const ValueIndex base = flow_.base_of(read);
      if (const auto value = run_.value(base).faithful) operands[base] = *value;
    }
    return operands;
  }

  /// Smallest first: the instruction on any inputs; on the very values that it met; all that leads up to it.
  std::optional<Repair> cut_down(std::size_t instruction) {
    for (const bool needs_values : {false, true}) {
      const Program alone =
          excerpt(program_, method_, flow_, instruction, {.frozen = operands_of(instruction, needs_values)});
      if (auto reduced = try_program(alone, invented_inputs(alone.methods[0]))) return reduced;
    }
    return try_program(prefix_of(program_, method_, flow_, instruction), inputs_);
  }

  std::optional<Repair> try_program(Program program, const Inputs& inputs) {
    if (!program.methods[0].delegates.empty()) program.named_data = program_.named_data;
    Repair repair{.pte = write_pte(program)};
    Program written = read_pte(Bytes::copy_of(repair.pte));
    written.external = program_.external;
    Run run(written, written.methods[0], {.target = target_});
    run.start({.items = inputs.items, .are_invented = inputs.are_invented});
    run.finish();
    const Prediction prediction = run.prediction();
    const auto is_the_fault = [&](const Fault& fault) {
      return fault.severity == Severity::error && fault.kind == fault_.kind && fault.op == fault_.op;
    };
    if (std::ranges::none_of(prediction.faults, is_the_fault)) return std::nullopt;
    repair.diagnosis = explain(prediction, written.methods[0], target_);

    for (const Inputs::Item& item : inputs.items) {
      repair.inputs[fmt::format("input{}", repair.inputs.size())] = item.array;
    }
    repair.remarks.push_back(fmt::format("kept {} of {}; the fault was at instruction {}",
                                         written.methods[0].instructions.size(),
                                         counted(method_.instructions.size(), "instruction"), *fault_.instruction));
    return repair;
  }

  const Program& program_;
  const Method& method_;
  const Target& target_;
  Dataflow flow_;
  Inputs inputs_;
  Run run_;
  Fault fault_;
};

}  // namespace

Repair reduce_program(const Document& document, const RepairRequest& request) {
  if (!document.program) fail("it holds no program");
  const Program& program = *document.program;
  const auto reduce = [&](const Method& method, const std::vector<Inputs>& calls) {
    Inputs inputs = calls.empty() ? own_inputs(document, method.name, request.target) : calls.back();
    const InputKind kind = !calls.empty()        ? InputKind::given
                           : inputs.are_invented ? InputKind::made_up
                                                 : InputKind::stored;
    Repair repair = Reducer(program, method, request.target, std::move(inputs)).reduce();
    repair.diagnosis.methods = {{repair.pte.empty() ? method.name : "forward", repair.diagnosis.verdict}};
    repair.diagnosis.coverage = {.yardstick = Yardstick::reference_run, .inputs = kind};
    return repair;
  };
  const Method& first = program.method(request.method);
  Repair repair = reduce(first, request.calls);
  for (const Method& method : program.methods) {
    if (!repair.diagnosis.has_error() && request.method.empty() && &method != &first) repair = reduce(method, {});
  }
  // The compile may be at fault, where the program is not.
  if (!repair.diagnosis.has_error()) {
    repair.diagnosis = run_document(document, request.method, request.target, {.calls = request.calls}).diagnosis;
  }
  return repair;
}

std::filesystem::path inputs_path(const std::filesystem::path& reduced) {
  return std::filesystem::path(reduced).replace_extension(".inputs.npz");
}

}  // namespace dimscope
