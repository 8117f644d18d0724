#include "passes/diagnosis/blame/layout_clauses.hpp"

#include <stdexcept>

#include "passes/compiler/native/passes.hpp"
#include "runtime/contract/predict.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/graphs/node_call.hpp"

namespace dimscope {
namespace {

Tensor as_planned(const TensorVal* val) {
  if (val == nullptr) cannot_tell("it is no tensor");
  return meta_tensor(val->dtype, val->sizes, val->dim_order);
}

/// The call that the node would become, without data.
Call planned_call(const Node& node, const Kernel& kernel, const NodeLookup& find) {
  const ArgResolver resolve = [&](NodeId id) -> Arg {
    return as_planned(find(id) == nullptr ? nullptr : find(id)->val.tensor());
  };
  Call call = make_call(kernel, kernel_arguments(bind_node(node, resolve), kernel));
  std::size_t result = 0;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    if (!parameter.is_out) continue;
    if (parameter.type != "Tensor") cannot_tell("its results are a list");
    call.args[i] = as_planned(node.val.at(result++));
  }
  return call;
}

}  // namespace

bool breaks_a_layout_clause(const Node& node, const NodeLookup& find, const Target& target) {
  // Before the Edge dialect, views still have strides that no program will see.
  const Kernel* kernel = node.dialect == Dialect::edge ? kernel_for(node.target) : nullptr;
  if (kernel == nullptr || native::gets_contiguous_input(node.target, target.release)) return false;
  try {
    const Call call = planned_call(node, *kernel, find);
    bool is_unusual = false;
    call.for_each_tensor(
        [&](const Tensor& tensor, auto, auto) { is_unusual |= !is_contiguous_order(tensor.dim_order); });
    if (!is_unusual) return false;
    const Contract contract = contract_of(*kernel, target);
    return first_failed_guard(contract, call, target.rule, true) || misaddress(contract, call);
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace dimscope
