#pragma once

#include <vector>

#include "model/finding.hpp"
#include "passes/diagnosis/detect/bisection.hpp"
#include "passes/diagnosis/detect/traced_compile.hpp"

namespace dimscope {

/// Looks inside the backends, running each partition on what its delegate call is given in `outer`'s last graph.
/// Adds the user's passes that change a partition's results. If one of `findings` blames a backend as a whole, puts in
/// its place the backend's own pass, or the node at which its blob goes wrong, as far as those can be known.
void check_partitions(const TracedCompile& compile, const Bisection& outer, const std::vector<ValueChange>& changes,
                      std::vector<Finding>& findings);

}  // namespace dimscope
