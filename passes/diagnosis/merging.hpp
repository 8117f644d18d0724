#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "model/finding.hpp"

// One root cause is one finding.

namespace dimscope {

/// Lists findings under the one that they follow from, and keeps it readable when there are thousands.
class Consequences {
 public:
  /// `first` will be at `index` of the findings that `finish` is given.
  void add(std::size_t index, Finding& first, const Observation& other);
  void finish(std::vector<Finding>& findings) const;

 private:
  std::map<std::size_t, std::size_t> counts_;
};

/// Makes one finding of the errors that blame the same step, and of those and the warnings that follow from them.
/// `findings` are sorted, and stay so.
void merge_by_cause(std::vector<Finding>& findings);

}  // namespace dimscope
