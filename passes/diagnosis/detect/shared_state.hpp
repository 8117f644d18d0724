#pragma once

#include <vector>

#include "model/document.hpp"
#include "model/finding.hpp"

namespace dimscope {

/// Warnings for each method that does not see what another writes to a buffer, or whose loading wipes that out.
/// A bare .pte shows this only of the buffers that it names or shares.
std::vector<Finding> check_shared_state(const Document& document);

}  // namespace dimscope
