#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "passes/snapshots/evaluator.hpp"
#include "passes/snapshots/history.hpp"

namespace dimscope {

/// What one node gives on both sides of a step. For a tuple, its first tensor.
struct ValuesAcross {
  std::optional<Array> before;
  std::optional<Array> after;
  std::string obstacle;  ///< Why a side that has the node has no value.
};

/// `given` are the method's inputs. With none, they are its example, or else made up. Fails if there are none of those.
ValuesAcross values_across(const Trace& trace, StepId step, NodeId node, const OptionalArrays& given);

/// The nodes that give other values after the step than they, or those that they replace, gave before it.
std::unordered_set<NodeId> nodes_with_other_values(const Trace& trace, StepId step, const OptionalArrays& given);

/// The node on either side of the step that has that name, or has it at any other step, or else calls that operator.
/// Fails if there is none.
NodeId node_at(const Trace& trace, StepId step, std::string_view name);

}  // namespace dimscope
