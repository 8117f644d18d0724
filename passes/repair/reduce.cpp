#include <algorithm>

#include "model/formats/pte.hpp"
#include "model/text.hpp"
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
  Reducer(const Program& program, const Method& method, const Target& target)
      : program_(program),
        method_(method),
        target_(target),
        flow_(analyse_dataflow(method)),
        inputs_(default_inputs(program, method)),
        run_(program, method, {.target = target}) {}

  Repair reduce() && {
    run_.start(inputs_);
    run_.finish();
    Diagnosis diagnosis = run_.diagnosis();
    if (!diagnosis.has_error()) diagnosis = check_method(program_, method_, target_);
    if (!diagnosis.has_error()) return {.remarks = {"there is no fault to reduce"}, .diagnosis = diagnosis};
    fault_ = diagnosis.findings.front();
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
      if (auto reduced = try_program(alone, random_inputs(alone.methods[0]))) return reduced;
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
    repair.diagnosis = run.diagnosis();
    const auto is_the_fault = [&](const Finding& finding) {
      return finding.severity == Severity::error && finding.kind == fault_.kind && finding.op == fault_.op;
    };
    if (std::ranges::none_of(repair.diagnosis.findings, is_the_fault)) return std::nullopt;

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
  Finding fault_;
};

}  // namespace

Repair reduce_program(const Program& program, std::string_view method, const Target& target) {
  return Reducer(program, program.method(method), target).reduce();
}

}  // namespace dimscope
