#pragma once

#include <vector>

#include "model/dataflow.hpp"

namespace dimscope {

/// Checks the memory plan against the reads and writes. `flow` is complete but for its clobbers.
std::vector<Clobber> find_clobbers(const Method& method, const Dataflow& flow);

}  // namespace dimscope
