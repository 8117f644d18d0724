#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/graph/recorded_operator.hpp"
#include "runtime/contract/kernel.hpp"

// Calls of the operators that a trace defines, in snapshots and in the program alike.

namespace dimscope {

/// All that is known of the operator is what it gave for other values than these.
class UnrecordedCall : public Refusal {
 public:
  UnrecordedCall(const std::string& name, Tensor given, Tensor recorded);

  std::string name;
  Tensor given;
  Tensor recorded;
};

/// Null unless capture learnt something of what the operator computes. `operators` may be null.
const RecordedOperator* find_recorded(const RecordedOperators* operators, std::string_view name);

/// The call has the schema of a recorded operator. Throws `cannot_tell` if no definition fits its arguments.
Tensors call_recorded(const RecordedOperators& operators, const Call& call, int depth = 0);

/// An out variant as a kernel with no contract. `operators` must outlive it.
Kernel recorded_kernel(const RecordedOperators& operators, const RecordedOperator& out_variant);

}  // namespace dimscope
