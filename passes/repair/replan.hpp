#pragma once

#include "model/program.hpp"

namespace dimscope {

/// Packs the method's arenas anew. On entry, two tensors share a place only if one is a static view of the other.
void replan_memory(Method& method);

}  // namespace dimscope
