#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/base/target.hpp"
#include "model/program/program.hpp"
#include "runtime/inputs.hpp"
#include "runtime/interpreter/fault.hpp"

namespace dimscope {

/// What the target's runtime will do with the method, from metadata alone: reads no weights and needs no inputs.
/// Goes on past each fault, and down both sides of each branch. Without `sizes`, dynamic ones are at their bounds.
///
/// Faults come sorted, and carry `method`, `instruction`, `op`, `node`, the operands with their value indices, and
/// `source` if the file has stack traces. A fault that has no instruction, such as a view of a base in another order,
/// is placed at the first instruction that reads it; its operands name the base and the view.
Prediction check_method(const Program& program, const Method& method, const Target& target,
                        const InputSizes& sizes = {});

/// The first at which each result fits its tensor. Cheaper than a check.
std::optional<InputSizes> first_fitting(const Program& program, const Method& method, const Target& target,
                                        std::span<const InputSizes> candidates);

/// Throws OverBudget if a run at the declared sizes would.
void require_affordable(const Program& program, const Method& method, const Target& target);

/// Two tensors of which one takes the other's bytes while those are still needed.
struct Overlap {
  ValueIndex victim = no_value;
  ValueIndex intruder = no_value;
};

/// Those that `check_method` reports. The memory plan is the same for every target.
std::vector<Overlap> find_overlaps(const Program& program, const Method& method);

}  // namespace dimscope
