#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/program/program.hpp"
#include "runtime/interpreter/arenas.hpp"
#include "runtime/interpreter/fault.hpp"

// The faults that concern memory and not a kernel, and the pieces that all faults share.

namespace dimscope {

/// "ExecuTorch 1.6.0".
std::string runtime_name(const Target& target);
/// "instruction 2, aten::add.out", or "the caller" for the instruction count.
std::string instruction_name(const Method& method, std::size_t instruction);
/// "input 0", a weight's name, or "value 7".
std::string value_name(const Method& method, ValueIndex value);

/// Sets the instruction, operator, node and source line. Does nothing for the instruction count.
void place(Fault& fault, const Method& method, std::size_t instruction);

Operand operand_for(std::string name, const Tensor& tensor, ValueIndex value);
Operand operand_for(const Method& method, ValueIndex value);
Operand at_fault(Operand operand, std::string remark = {});

/// How the two runs differ, and the order that misplaced values are really in. Empty unless both have values.
std::vector<std::string> describe_difference(std::string_view name, const Tensor& faithful, const Tensor& reference);

/// The same fault as a warning, where these inputs give the right values all the same.
Fault hidden_by_inputs(Fault fault);

Fault not_checked(std::string_view name, std::string_view what, std::string_view reason);
Fault view_fault(const Method& method, const Datum& base, ValueIndex view, const Datum& seen, std::size_t reader);
Fault moved_base_fault(const Method& method, const Datum& base, const Datum& view, std::size_t reader);
Fault overlap_fault(const Method& method, const Datum& victim, const Arenas::Piece& intruder, std::uint32_t arena,
                    std::size_t reader);
/// `leftover` is the write whose bytes the reader sees, if any.
Fault unwritten_fault(const Method& method, ValueIndex value, const Datum* leftover, std::size_t reader);

}  // namespace dimscope
