#include "runtime/interpreter/memory_faults.hpp"

#include <algorithm>
#include <utility>

#include "model/base/text.hpp"
#include "model/program/program_graph.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {
namespace {

std::string writer_name(const Method& method, const Datum& datum) {
  return datum.writer == before_first_instruction ? "the caller" : instruction_name(method, datum.writer) + ",";
}

std::string reader_name(const Method& method, std::size_t reader) {
  return instruction_name(method, reader) + (reader < method.instructions.size() ? "," : "");
}

Operand operand_for(const Method& method, const Datum& datum) {
  return operand_for(value_name(method, datum.value), datum.faithful, datum.value);
}

}  // namespace

std::string runtime_name(const Target& target) { return describe(target.release); }

std::string instruction_name(const Method& method, std::size_t instruction) {
  if (instruction >= method.instructions.size()) return "the caller";
  return fmt::format("instruction {}, {}", instruction, method.label_of(instruction));
}

std::string value_name(const Method& method, ValueIndex value) {
  if (const auto input = std::ranges::find(method.inputs, value); input != method.inputs.end()) {
    return fmt::format("input {}", input - method.inputs.begin());
  }
  const TensorValue* tensor = method.tensor(value);
  return tensor != nullptr && !tensor->name.empty() ? tensor->name : fmt::format("value {}", value);
}

void place(Fault& fault, const Method& method, std::size_t instruction) {
  if (instruction >= method.instructions.size()) return;
  fault.instruction = static_cast<std::int32_t>(instruction);
  fault.op = method.label_of(instruction);
  fault.node = instruction_node_name(method, instruction);
  if (instruction < method.sources.size()) fault.source = method.sources[instruction];
}

Operand operand_for(std::string name, const Tensor& tensor, ValueIndex value) {
  return {.name = std::move(name),
          .dtype = tensor.dtype,
          .sizes = tensor.sizes,
          .dim_order = tensor.dim_order,
          .value = value};
}

Operand operand_for(const Method& method, ValueIndex value) {
  const TensorValue& tensor = *method.tensor(value);
  return operand_for(value_name(method, value), {tensor.dtype, tensor.sizes, {}, tensor.dim_order}, value);
}

Operand at_fault(Operand operand, std::string remark) {
  operand.at_fault = true;
  operand.remark = std::move(remark);
  return operand;
}

std::vector<std::string> describe_difference(std::string_view name, const Tensor& faithful, const Tensor& reference) {
  if (!faithful.has_data() || !reference.has_data()) return {};
  const Difference difference = compare_values(faithful, reference);
  if (!difference) return {};
  std::vector<std::string> lines{fmt::format("{}: {}", name, difference.describe())};
  if (const auto order = true_dim_order(faithful, reference)) {
    lines.push_back(
        fmt::format("{} holds the right values in the wrong places: they lie in order {}, under the label {}", name,
                    describe_order(*order), describe_order(faithful.dim_order)));
  }
  return lines;
}

Fault hidden_by_inputs(Fault fault) {
  fault.severity = Severity::warning;
  fault.message = "on other inputs than these, " + fault.message;
  return fault;
}

Fault not_checked(std::string_view name, std::string_view what, std::string_view reason) {
  return {left_unchecked(name, fmt::format("{} is not checked: {}", what, reason))};
}

Fault view_fault(const Method& method, const Datum& base, ValueIndex view, const Datum& seen, std::size_t reader) {
  Fault fault{{.kind = FindingKind::silently_wrong, .severity = Severity::error}};
  fault.message = fmt::format("{} gets wrong values through a view of a {} tensor, with no error",
                              reader_name(method, reader), describe_order(base.faithful.dim_order));
  fault.operands = {at_fault(operand_for("base", base.faithful, base.value), "its bytes are in this order"),
                    at_fault(operand_for("view", seen.faithful, view), "takes them to be in this order")};
  fault.rule = "a view relabels its base's bytes and moves none, and the runtime never checks the base's dim order";
  fault.broken = Broken::layout;
  fault.elsewhere = OtherRuntimes{};
  fault.consequences = describe_difference("the view", seen.faithful, seen.reference());
  place(fault, method, reader);
  return fault;
}

Fault moved_base_fault(const Method& method, const Datum& base, const Datum& view, std::size_t reader) {
  Fault fault{{.kind = FindingKind::unwritten_read, .severity = Severity::error}};
  fault.message =
      fmt::format("{} reads a view of a branch's result, whose bytes nothing has written", reader_name(method, reader));
  fault.operands = {at_fault(operand_for("base", base.faithful, base.value), "stays where the branch wrote it"),
                    at_fault(operand_for("view", view.faithful, view.value), "is planned elsewhere")};
  fault.rule = "a static view has a fixed place in the arena, and a move renames a tensor without copying it there";
  fault.broken = Broken::moved_base;
  fault.consequences = describe_difference("the view", view.faithful, view.reference());
  place(fault, method, reader);
  return fault;
}

Fault overlap_fault(const Method& method, const Datum& victim, const Arenas::Piece& intruder, std::uint32_t arena,
                    std::size_t reader) {
  Fault fault{{.kind = FindingKind::memory_overlap, .severity = Severity::error}};
  fault.message = fmt::format("{} overwrites {} before {} reads it", writer_name(method, *intruder.datum),
                              value_name(method, victim.value), reader_name(method, reader));
  fault.operands = {at_fault(operand_for(method, victim), "is still needed"),
                    at_fault(operand_for(method, *intruder.datum), "takes its bytes")};
  fault.rule = fmt::format("live tensors do not share bytes; these two share bytes {} to {} of arena {}",
                           intruder.begin, intruder.end - 1, arena);
  fault.consequences = describe_difference(value_name(method, victim.value), victim.faithful, victim.reference());
  const std::int32_t writer = intruder.datum->writer;
  place(fault, method, reader < method.instructions.size() || writer < 0 ? reader : writer);
  return fault;
}

Fault unwritten_fault(const Method& method, ValueIndex value, const Datum* leftover, std::size_t reader) {
  Fault fault{{.kind = FindingKind::unwritten_read}};
  fault.message =
      fmt::format("{} reads {} before anything has written it", reader_name(method, reader), value_name(method, value));
  fault.operands = {at_fault(operand_for(method, value), "never written")};
  if (leftover != nullptr) {
    fault.severity = Severity::error;
    fault.operands.push_back(at_fault(operand_for(method, *leftover), "left its bytes there"));
    fault.rule = "a tensor is written before it is read; this one holds what another left in the arena";
  } else {
    fault.severity = Severity::warning;
    fault.rule = "it holds whatever the caller's arena held: zeros from Python, anything from C++";
    fault.broken = Broken::fresh_arena;
  }
  place(fault, method, reader);
  return fault;
}

}  // namespace dimscope
