#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "views/facts/subject.hpp"

namespace dimscope {

/// An operator that no partitioner took.
struct LeftOut {
  NodePtr node;
  std::string reason;
  /// Numbers the stretch of such nodes that it lies in, if that stretch parts one delegate from another.
  std::optional<std::size_t> cut;
};

struct Delegation {
  StepId step;  ///< Its graph has the delegates, and the nodes below.
  std::size_t partitions = 0;
  std::vector<LeftOut> left_out;
};

/// Absent unless the subject is a trace in which a partitioner ran.
std::optional<Delegation> delegation_of(const Subject& subject);

}  // namespace dimscope
