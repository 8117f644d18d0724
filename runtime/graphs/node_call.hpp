#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/graph.hpp"
#include "runtime/contract/kernel.hpp"

// From a graph's node to the arguments that kernels take. What we cannot express is a Refusal of kind `unknown`.

namespace dimscope {

/// What another node gives: a tensor, with or without data, a number, a tuple, or None.
using ArgResolver = std::function<Arg(NodeId)>;

/// The node's arguments under its own schema. A number given for a tensor becomes one of rank 0, as torch wraps it.
Call bind_node(const Node& node, const ArgResolver& resolve);
/// The same under a schema that outlives the call.
Call bind_node(const Node& node, const Schema& schema, const ArgResolver& resolve);

/// "aten::add.Tensor" for "aten::add_.Tensor". Empty if the operator's name is not that of an in-place one.
std::string functional_form(std::string_view target);

/// The kernel that computes a target: an operator, its in-place form ("aten::relu_"), or arithmetic on sizes.
const Kernel* kernel_for(std::string_view target);

/// The same arguments for the kernel's own schema. An out variant has no `dtype`, so an out tensor carries it.
std::vector<Arg> kernel_arguments(const Call& call, const Kernel& kernel);

/// The result's dtype, where the call names one that the kernel's schema cannot.
std::optional<DType> requested_dtype(const Call& call, const Kernel& kernel);

/// What the kernel makes of a call under any of its operator's schemas. In-place operands come first.
Tensors compute_by_kernel(const Call& call, const Kernel& kernel);

/// The number that a node which does arithmetic on sizes gives. Absent if it is no such node.
std::optional<Scalar> compute_number(const Node& node, const ArgResolver& resolve);

/// The operand that the operator overwrites, if it is an in-place one.
std::optional<std::size_t> mutated_parameter(const Schema& schema);

/// Whether the results are one list of tensors, which is a tuple however long it is.
bool returns_list(const Schema& schema);

}  // namespace dimscope
