#pragma once

#include <vector>

#include "model/dataflow.hpp"

namespace dimscope {

/// Checks the memory plan against the reads and writes. `flow` is complete but for its clobbers.
std::vector<Clobber> find_clobbers(const Method& method, const Dataflow& flow);

/// For the interpreter, which meets each clobber on the path that it really takes, and so need not pay for the search.
Dataflow dataflow_without_clobbers(const Method& method);

}  // namespace dimscope
